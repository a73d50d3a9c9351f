/** The folder through which a runner and whichever worker is alive talk. */
import { closeSync, fdatasync, fsyncSync, openSync, statfsSync, writeSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { codeOf } from '../../campaign/errors.ts';

const PARTS = [
  'job',
  /** Held by the runner for as long as it lives. */
  'lock',
  /** Exists once the agent may have been launched. Without it, launching is safe. */
  'started',
  'cancel',
  'prompt',
  'stdout',
  'stderr',
  /** The runner's own crash, if it has one. */
  'crash',
  'responses',
  'reports',
  'result',
  'profile',
  'tmp',
  'kit',
] as const;

export type Spool = Record<(typeof PARTS)[number] | 'folder', string>;

export function spoolAt(folder: string): Spool {
  return { folder, ...Object.fromEntries(PARTS.map((part) => [part, join(folder, part)])) } as Spool;
}

/** Flushed, because a mark lost in a power cut would let the try be paid for twice. */
export function markStarted(spool: Spool): void {
  for (const [path, flags] of [
    [spool.started, 'wx'],
    [spool.folder, 'r'],
    [dirname(spool.folder), 'r'],
  ] as const) {
    const fd = openSync(path, flags);
    fsyncSync(fd);
    closeSync(fd);
  }
}

export function freeBytes(folder: string): number {
  const { bavail, bsize } = statfsSync(folder);
  return bavail * bsize;
}

export function assertFree(folder: string, leastBytes: number): void {
  if (freeBytes(folder) < leastBytes) throw Object.assign(new Error('The disk is full'), { code: 'ENOSPC' });
}

export function isFullDisk(error: unknown): boolean {
  return ['ENOSPC', 'EDQUOT', '53100'].includes(codeOf(error) ?? ''); // the last is Postgres's
}

/** Appends to a file. What a full disk refuses is kept, in order, until `flush` can write it. */
export class Journal {
  readonly #fd: number;
  readonly #waiting: Buffer[] = [];
  bytes = 0;

  constructor(path: string) {
    this.#fd = openSync(path, 'a', 0o600);
  }

  append(data: Buffer | string): void {
    const bytes = Buffer.from(data);
    this.bytes += bytes.length;
    this.#waiting.push(bytes);
    this.flush();
  }

  /** Whether everything is written. */
  flush(): boolean {
    try {
      for (let [next] = this.#waiting; next; [next] = this.#waiting) {
        const written = writeSync(this.#fd, next);
        if (written === next.length) this.#waiting.shift();
        else this.#waiting[0] = next.subarray(written);
      }
      return true;
    } catch (error) {
      if (isFullDisk(error)) return false;
      throw error;
    }
  }

  /** Toward surviving a power cut, without making anyone wait. */
  sync(): void {
    fdatasync(this.#fd, () => {});
  }
}
