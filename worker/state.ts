/** The small files under `<home>/services` that commands share. */
import { randomUUID } from 'node:crypto';
import { linkSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { lockIfFree } from '../activities/host/lock.ts';
import { codeOf } from '../campaign/errors.ts';

export type Service = 'postgres' | 'temporal' | 'worker';

export function servicePath(home: string, ...parts: string[]): string {
  return join(home, 'services', ...parts);
}

/** Held by the one worker of a home, whether it is a daemon or in the foreground. */
export function workerLockPath(home: string): string {
  return servicePath(home, 'worker.lock');
}

/** Whether someone holds the lock exclusively. The probe is shared, so two probes don't see each other. */
export function isHeld(path: string): boolean {
  const probe = lockIfFree(path, { shared: true });
  probe?.release();
  return !probe;
}

/** A missing file reads as empty. */
export function readText(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return '';
    throw error;
  }
}

export function replaceText(path: string, text: string): void {
  renameSync(writeDraft(path, text), path);
}

/** The file's text, made on first use. When two commands race, both get the winner's. */
export function remember(path: string, make: () => string): string {
  const known = readText(path);
  if (known) return known;
  const draft = writeDraft(path, make());
  try {
    linkSync(draft, path);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  } finally {
    rmSync(draft);
  }
  return readText(path);
}

function writeDraft(path: string, text: string): string {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${randomUUID()}`;
  writeFileSync(draft, text, { mode: 0o600, flush: true });
  return draft;
}
