/**
 * A seal is a file written once a slot is pristine. Whatever is done to the slot afterwards leaves a later
 * ctime, which no unprivileged process can set back, so `find` lists it without a file being read.
 */
import { chmodSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../../campaign/errors.ts';
import { splitNul, type Raw } from '../corpus/disk.ts';
import { ProgramError, run } from '../corpus/programs.ts';

export interface Seal {
  layerFolder: string;
  /** What that layer put over the base. */
  layerFiles: Raw[];
  /** By `./path`. A renamed folder's contents keep their ctimes, so only its inode gives it away. */
  folders: Record<Raw, [inode: number, size: number]>;
  totalBytes: number;
  clockOffsetMs: number;
}

const CLOCK_TOLERANCE_MS = 100;

export function sealPath(slot: string): string {
  return join(slot, 'seal.json');
}

export function readSeal(slot: string): Seal | null {
  try {
    return JSON.parse(readFileSync(sealPath(slot), 'utf8')) as Seal;
  } catch (error) {
    // A power cut can leave it empty.
    if (codeOf(error) === 'ENOENT' || error instanceof SyntaxError) return null;
    throw error;
  }
}

export function breakSeal(slot: string): void {
  rmSync(sealPath(slot), { force: true });
}

export async function writeSeal(slot: string, seal: Omit<Seal, 'clockOffsetMs'>): Promise<void> {
  const draft = `${sealPath(slot)}.draft`;
  writeFileSync(draft, JSON.stringify({ ...seal, clockOffsetMs: clockOffsetMs() }));
  // File times move in ticks. A change within the seal's own tick would go unseen, so wait it out.
  for (;;) {
    const { ctimeNs, mtimeNs } = statSync(draft, { bigint: true });
    if (ctimeNs > mtimeNs) break;
    chmodSync(draft, 0o600);
    if (statSync(draft, { bigint: true }).ctimeNs <= mtimeNs) await sleep(1);
  }
  breakSeal(slot);
  renameSync(draft, sealPath(slot));
}

/** The paths touched since the seal, down to the snapshot's own depth. Null where ctimes can't tell. */
export async function touchedSince(slot: string): Promise<Raw[] | null> {
  const seal = readSeal(slot);
  if (!seal || clockOffsetMs() < seal.clockOffsetMs - CLOCK_TOLERANCE_MS) return null;
  const depth = Object.keys(seal.folders).reduce((most, path) => Math.max(most, path.split('/').length), 0);
  try {
    const args = ['tree', '-maxdepth', String(depth), '-cnewer', sealPath(slot), '-print0'];
    return splitNul(await run('find', args, { cwd: slot })).map((path) => path.slice('tree/'.length));
  } catch (error) {
    // A folder that it may not enter, or no tree at all.
    if (error instanceof ProgramError) return null;
    throw error;
  }
}

/** It falls when someone sets the clock back. */
function clockOffsetMs(): number {
  return Date.now() - Number(process.hrtime.bigint() / 1_000_000n);
}
