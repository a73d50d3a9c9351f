/**
 * A slot is a folder `<base>-<role>-<n>` with a `tree`. Whoever works on it has its kernel `lock`. Between
 * lease and release it has a `holder` symlink, which outlives the worker. `dirty` says that it needs restoring.
 */
import { existsSync, mkdirSync, readdirSync, readlinkSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../campaign/errors.ts';
import type { Snapshot } from '../corpus/snapshot.ts';
import { lockIfFree, type Lock } from '../host/lock.ts';
import { removeTree } from './remove.ts';
import { breakSeal, readSeal, sealPath } from './seal.ts';

export type Role = 'agent' | 'verifier';

/** Of idle slots that serve other corpora. */
const MAX_IDLE_SLOTS = 16;
const MAX_IDLE_BYTES = 4 * 2 ** 30;

export function slotsIn(home: string, prefix = ''): string[] {
  const pool = join(home, 'slots');
  mkdirSync(pool, { recursive: true });
  return readdirSync(pool)
    .filter((name) => name.startsWith(prefix))
    .map((name) => join(pool, name));
}

export function holderOf(slot: string): string | null {
  try {
    return readlinkSync(join(slot, 'holder'));
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return null;
    throw error;
  }
}

export function dropHolder(slot: string): void {
  rmSync(join(slot, 'holder'), { force: true });
}

/** Locks the first idle slot, which may be a new one. */
export function claimSlot(home: string, snapshot: Snapshot, role: Role): { slot: string; lock: Lock } {
  for (let number = 0; ; number++) {
    const slot = join(home, 'slots', `${snapshot.base.id}-${role}-${number}`);
    const lock = lockIfIdle(slot);
    if (lock) return { slot, lock };
  }
}

/** Frees the disk of the slots of other corpora that were used longest ago. */
export async function evictOthers(home: string, snapshot: Snapshot): Promise<void> {
  const own = new Set(slotsIn(home, snapshot.base.id));
  const others = slotsIn(home)
    .filter((slot) => !own.has(slot) && existsSync(join(slot, 'tree')))
    .map((slot) => ({ slot, usedMs: statSync(sealPath(slot), { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .sort((a, b) => b.usedMs - a.usedMs);
  let keptSlots = 0;
  let keptBytes = 0;
  for (const { slot } of others) {
    const lock = lockIfIdle(slot);
    if (!lock) continue;
    try {
      keptSlots++;
      keptBytes += readSeal(slot)?.totalBytes ?? Infinity;
      if (keptSlots > MAX_IDLE_SLOTS || keptBytes > MAX_IDLE_BYTES) await emptySlot(slot);
    } finally {
      lock.release();
    }
  }
}

/** The lock file stays, so that two processes never lock two files for one slot. */
export async function emptySlot(slot: string): Promise<void> {
  breakSeal(slot);
  await removeTree(join(slot, 'scratch'));
  await removeTree(join(slot, 'tree'));
}

function lockIfIdle(slot: string): Lock | null {
  const lock = lockIfFree(join(slot, 'lock'));
  if (!lock || holderOf(slot) === null) return lock;
  lock.release();
  return null;
}
