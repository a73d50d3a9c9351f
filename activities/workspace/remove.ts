import { randomUUID } from 'node:crypto';
import { chmodSync, renameSync, unlinkSync, type Stats } from 'node:fs';
import { rmdir, unlink } from 'node:fs/promises';
import { bytesOf, namesIn, pause, rawOf, statOf, under, type Raw } from '../corpus/disk.ts';

/** Well short of PATH_MAX on every system, with room for one more name. */
const MAX_DEPTH_BYTES = 400;

/** Freeing a block can wait a millisecond on the disk, so removals overlap, off the event loop. */
const LANES = 4;

/** Deletes whatever an agent can leave: closed folders, any name, any depth. It never follows a symlink. */
export function removeTree(path: string): Promise<void> {
  return removeRaw(rawOf(path));
}

export async function removeRaw(top: Raw): Promise<void> {
  const stats = statOf(top);
  if (!stats) return;
  if (!stats.isDirectory()) return unlinkSync(bytesOf(top));
  openFolder(top, stats);
  const leaves: Raw[] = [];
  const levels: Raw[][] = [];
  for (let level = [top]; level.length > 0; level = await foldersBelow(level)) levels.push(level);
  await inLanes(leaves, unlink);
  for (const level of levels.reverse()) await inLanes(level, rmdir);

  async function foldersBelow(level: Raw[]): Promise<Raw[]> {
    const folders: Raw[] = [];
    for (const folder of level) {
      for (const name of namesIn(folder)) {
        await pause();
        const path = under(folder, name);
        const found = statOf(path);
        if (found?.isDirectory()) {
          openFolder(path, found);
          folders.push(path.length - top.length > MAX_DEPTH_BYTES ? hoist(path, top) : path);
        } else if (found) {
          leaves.push(path);
        }
      }
    }
    return folders;
  }
}

/** Gives a folder's owner back the right to list and change it. */
export function openFolder(path: Raw, stats: Stats): void {
  if ((stats.mode & 0o700) !== 0o700) chmodSync(bytesOf(path), (stats.mode & 0o777) | 0o700);
}

/** Moves a folder up, so that no path in it grows past what the kernel takes. */
function hoist(folder: Raw, top: Raw): Raw {
  const moved = under(top, randomUUID());
  renameSync(bytesOf(folder), bytesOf(moved));
  return moved;
}

/** Every lane has stopped by the time it throws, so none is at work after the caller's lock is gone. */
async function inLanes(paths: Raw[], remove: (path: Buffer) => Promise<void>): Promise<void> {
  const lane = async (): Promise<void> => {
    while (paths.length > 0) await remove(bytesOf(paths.pop()!));
  };
  for (const result of await Promise.allSettled(Array.from({ length: LANES }, lane))) {
    if (result.status === 'rejected') throw result.reason;
  }
}
