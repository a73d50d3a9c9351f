/** Kernel file locks. They end with the last descriptor, so a crash or a reboot leaves none stale. */
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryLock } from 'fs-native-extensions';

export interface Lock {
  /** A child that inherits it holds the lock too. */
  fd: number;
  release(): void;
}

export function lockIfFree(path: string, options: { shared?: boolean } = {}): Lock | null {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const fd = openSync(path, 'a+', 0o600);
  if (tryLock(fd, options)) return { fd, release: () => closeSync(fd) };
  closeSync(fd);
  return null;
}

/** Polls, because a blocking wait would occupy one of Node's four I/O threads. */
export async function lock(path: string, options: { shared?: boolean } = {}): Promise<Lock> {
  for (;;) {
    const held = lockIfFree(path, options);
    if (held) return held;
    await sleep(25);
  }
}

export async function withLock<T>(path: string, work: () => Promise<T>): Promise<T> {
  const held = await lock(path);
  try {
    return await work();
  } finally {
    held.release();
  }
}
