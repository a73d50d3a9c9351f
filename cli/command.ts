import type { Command } from 'commander';
import { plain } from '../campaign/text.ts';

/** The default export of each command's file: it adds the arguments, options and action. */
export type Define = (command: Command) => void;

/** 3 outranks 1. */
export const EXIT = { done: 0, gateFailed: 1, badInput: 2, unfinished: 3 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** Progress goes to stderr. */
export function say(line: string): void {
  process.stderr.write(`${plain(line)}\n`);
}

/** Results go to stdout. The caller passes any outside text through `plain`. */
export function print(text: string): void {
  process.stdout.write(text.endsWith('\n') ? text : `${text}\n`);
}
