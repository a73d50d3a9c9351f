import { randomUUID } from 'node:crypto';
import { chmodSync, renameSync, rmdirSync, unlinkSync, type Stats } from 'node:fs';
import { bytesOf, namesIn, pause, rawOf, statOf, under, type Raw } from '../corpus/disk.ts';

/** Well short of PATH_MAX on every system, with room for one more name. */
const MAX_DEPTH_BYTES = 400;

/** Deletes whatever an agent can leave: closed folders, any name, any depth. It never follows a symlink. */
export function removeTree(path: string): Promise<void> {
  return removeRaw(rawOf(path));
}

export async function removeRaw(top: Raw): Promise<void> {
  const hoisted: Raw[] = [];
  await remove(top);

  async function remove(path: Raw): Promise<void> {
    const stats = statOf(path);
    if (!stats) return;
    if (!stats.isDirectory()) return unlinkSync(bytesOf(path));
    openFolder(path, stats);
    if (path.length - top.length > MAX_DEPTH_BYTES) {
      // Moved up, so that no path grows past what the kernel takes.
      hoisted.push(under(top, randomUUID()));
      return renameSync(bytesOf(path), bytesOf(hoisted.at(-1)!));
    }
    for (const name of namesIn(path)) {
      await pause();
      await remove(under(path, name));
    }
    if (path === top) while (hoisted.length > 0) await remove(hoisted.pop()!);
    rmdirSync(bytesOf(path));
  }
}

/** Gives a folder's owner back the right to list and change it. */
export function openFolder(path: Raw, stats: Stats): void {
  if ((stats.mode & 0o700) !== 0o700) chmodSync(bytesOf(path), (stats.mode & 0o777) | 0o700);
}
