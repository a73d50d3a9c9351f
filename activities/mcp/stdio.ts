import { spawn } from 'node:child_process';
import type { Readable } from 'node:stream';

/** The real server, over either transport. */
export interface Upstream {
  send(line: string): void;
  /** Asks it to end: politely without a signal. `onEnd` follows. */
  close(signal?: NodeJS.Signals): void;
  stderrTail(): string;
}

export interface UpstreamEvents {
  onLine(line: string): void;
  onEnd(reason: string): void;
}

const TAIL_CHARS = 1500;

export function spawnServer(
  { command, args, env }: { command: string; args: string[]; env: Record<string, string> },
  { onLine, onEnd }: UpstreamEvents,
): Upstream {
  const child = spawn(command, args, { env: { ...process.env, ...env } });
  let stderr = '';
  child.on('error', (error) => onEnd(`could not be started: ${error.message}`));
  child.on('exit', (code, signal) => onEnd(signal ? `was ended by ${signal}` : `exited with code ${code}`));
  // A write to a dead server fails; its exit says why.
  child.stdin.on('error', () => {});
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    process.stderr.write(text);
    stderr = (stderr + text).slice(-TAIL_CHARS);
  });
  readLines(child.stdout, onLine);
  return {
    send: (line) => child.stdin.write(`${line}\n`),
    close: (signal) => (signal ? child.kill(signal) : child.stdin.end()),
    // A cut word is dropped: half a secret would escape redaction.
    stderrTail: () => (stderr.length < TAIL_CHARS ? stderr : stderr.replace(/^\S*/, '')).trim(),
  };
}

/** Not `readline`: newer versions of it also split at U+2028, which JSON strings may hold. */
export function readLines(stream: Readable, onLine: (line: string) => void): void {
  let unfinished = '';
  stream.setEncoding('utf8').on('data', (text: string) => {
    const lines = text.split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop()!;
    for (const line of lines) onLine(line);
  });
}
