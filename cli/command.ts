/** 3 outranks 1. */
export const EXIT = { done: 0, gateFailed: 1, badInput: 2, unfinished: 3 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** Progress goes to stderr. */
export function say(line: string): void {
  process.stderr.write(`${line}\n`);
}

/** Results go to stdout. */
export function print(text: string): void {
  process.stdout.write(text.endsWith('\n') ? text : `${text}\n`);
}
