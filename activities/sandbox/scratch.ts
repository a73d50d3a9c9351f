/** Private folders that are locked while in use, so that what a crash leaves can be told from what is live. */
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { lock, lockIfFree, type Lock } from '../host/lock.ts';
import { removeTree } from '../workspace/remove.ts';
import { endFamily } from './family.ts';

export async function withScratch<T>(
  home: string,
  work: (folder: string, id: string) => Promise<T>,
): Promise<T> {
  const id = randomUUID();
  const folder = join(home, 'scratch', id);
  const held = await lock(`${folder}.lock`);
  try {
    mkdirSync(folder);
    return await work(folder, id);
  } finally {
    await discard(folder, held);
  }
}

export async function sweepScratch(home: string): Promise<void> {
  const root = join(home, 'scratch');
  for (const name of existsSync(root) ? readdirSync(root) : []) {
    const id = /^(.*)\.lock$/.exec(name)?.[1];
    // A lock's file is made a moment before it is taken.
    const madeMs = statSync(join(root, name), { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
    const free = id && madeMs < Date.now() - 2000 && lockIfFree(join(root, name));
    if (!free) continue;
    await endFamily(id);
    await discard(join(root, id), free);
  }
}

async function discard(folder: string, held: Lock): Promise<void> {
  try {
    await removeTree(folder);
    rmSync(`${folder}.lock`, { force: true });
  } finally {
    held.release();
  }
}
