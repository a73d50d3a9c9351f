import { existsSync, lstatSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Raw } from '../corpus/disk.ts';
import type { Snapshot } from '../corpus/snapshot.ts';
import { withLock } from '../host/lock.ts';
import { capture, type Capture, type CaptureOptions } from './capture.ts';
import { claimSlot, dropHolder, emptySlot, evictOthers, holderOf, slotsIn } from './pool.ts';
import { restore } from './restore.ts';
import { sealPath, touchedSince } from './seal.ts';

export type { Capture };

export interface Workspace {
  folder: string;
  /** Call it once everything that the agent started is dead. It can be repeated. */
  capture(options: CaptureOptions): Promise<Capture>;
  /** Restores the tree and gives it back. A second call does nothing. */
  release(): Promise<void>;
}

const CHECK_LEASE_MS = 24 * 60 * 60 * 1000;

/** A pristine workspace, held until it is released, even if this process dies. A holder has at most one. */
export async function leaseWorkspace(home: string, snapshot: Snapshot, holder: string): Promise<Workspace> {
  const held = slotOf(home, snapshot, holder);
  if (held) {
    const workspace = await whileHeld(held, holder, async () => {
      await prepare(home, held, snapshot);
      return workspaceIn(held, snapshot, holder);
    });
    return workspace ?? leaseWorkspace(home, snapshot, holder);
  }
  const { slot, lock } = claimSlot(home, snapshot, 'agent');
  try {
    symlinkSync(holder, join(slot, 'holder'));
    await prepare(home, slot, snapshot);
    return workspaceIn(slot, snapshot, holder);
  } catch (error) {
    dropHolder(slot);
    throw error;
  } finally {
    lock.release();
  }
}

/** The holder's workspace as the agent left it. */
export async function findWorkspace(
  home: string,
  snapshot: Snapshot,
  holder: string,
): Promise<Workspace | null> {
  const slot = slotOf(home, snapshot, holder);
  return slot ? workspaceIn(slot, snapshot, holder) : null;
}

/** Deletes what other holders left. A `check` runs in a process of its own, so may still be at work. */
export async function releaseWorkspacesExcept(home: string, holders: Set<string>): Promise<void> {
  const leases = slotsIn(home).map((slot) => ({ slot, holder: holderOf(slot) }));
  for (const { slot, holder } of leases) {
    if (holder === null || holders.has(holder)) continue;
    const leasedMs = lstatSync(join(slot, 'holder'), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (holder.startsWith('check-') && Date.now() - leasedMs < CHECK_LEASE_MS) continue;
    await whileHeld(slot, holder, () => {
      dropHolder(slot);
      return emptySlot(slot);
    });
  }
}

/** Lends a pristine tree in which no agent has ever run. */
export async function withCleanTree<T>(
  home: string,
  snapshot: Snapshot,
  work: (folder: string) => Promise<T>,
): Promise<T> {
  const { slot, lock } = claimSlot(home, snapshot, 'verifier');
  try {
    await prepare(home, slot, snapshot);
    try {
      return await work(join(slot, 'tree'));
    } finally {
      await tidy(slot, snapshot);
    }
  } finally {
    lock.release();
  }
}

function workspaceIn(slot: string, snapshot: Snapshot, holder: string): Workspace {
  // Nothing is alive to change the tree after its capture, so the release needn't look again.
  let touched: Raw[] | null = null;
  return {
    folder: join(slot, 'tree'),
    async capture(options) {
      const captured = await whileHeld(slot, holder, async () =>
        capture(slot, snapshot, (touched = await touchedSince(slot)), options),
      );
      if (!captured) throw new Error(`The workspace of ${holder} was released before its patch was taken`);
      return captured;
    },
    async release() {
      await whileHeld(slot, holder, () => {
        // First, so that after a kill nobody takes a half restored tree for the agent's work.
        dropHolder(slot);
        return tidy(slot, snapshot, touched);
      });
    },
  };
}

function slotOf(home: string, snapshot: Snapshot, holder: string): string | undefined {
  return slotsIn(home, `${snapshot.base.id}-agent-`).find((slot) => holderOf(slot) === holder);
}

/** Null, and nothing done, if the slot is no longer the holder's. */
async function whileHeld<T>(slot: string, holder: string, work: () => Promise<T>): Promise<T | null> {
  if (holderOf(slot) !== holder) return null;
  return withLock(join(slot, 'lock'), async () => (holderOf(slot) === holder ? work() : null));
}

async function prepare(home: string, slot: string, snapshot: Snapshot): Promise<void> {
  const isDirty = existsSync(join(slot, 'dirty'));
  writeFileSync(join(slot, 'dirty'), '');
  if (!existsSync(sealPath(slot))) await evictOthers(home, snapshot);
  await restore(slot, snapshot, isDirty ? await touchedSince(slot) : []);
}

async function tidy(slot: string, snapshot: Snapshot, touched?: Raw[] | null): Promise<void> {
  await restore(slot, snapshot, touched ?? (await touchedSince(slot)));
  rmSync(join(slot, 'dirty'), { force: true });
}
