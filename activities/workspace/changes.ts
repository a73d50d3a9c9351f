import type { Stats } from 'node:fs';
import { namesIn, parentOf, pause, statOf, under, type Raw } from '../corpus/disk.ts';
import type { Entry } from '../corpus/tree.ts';
import { openFolder } from './remove.ts';
import type { Seal } from './seal.ts';

export interface Changes {
  /** Where nothing at or below the path can be trusted, with what the snapshot has there. Every parent is a real folder. */
  stale: { path: Raw; entry: Entry | undefined }[];
  /** The snapshot's own folders that hold them, or were touched themselves. Children come first. */
  folders: { path: Raw; entry: Entry; stats: Stats; isTouched: boolean }[];
}

/** Compares a slot's tree with a snapshot's, looking only along the touched paths. Null stands for all. */
export async function findChanges(
  root: Raw,
  tree: Entry,
  seal: Seal | null,
  paths: Raw[] | null,
): Promise<Changes> {
  if (!seal || !paths) return { stale: [{ path: '', entry: tree }], folders: [] };
  const changes: Changes = { stale: [], folders: [] };
  const touched = new Set(paths);
  const leading = new Set<Raw>();
  for (let path of paths) {
    for (; !leading.has(path); path = parentOf(path)) leading.add(path);
    await pause();
  }
  await compare('', tree);
  return changes;

  async function compare(path: Raw, entry: Entry): Promise<void> {
    const stats = entry.children && statOf(under(root, path));
    if (!stats?.isDirectory() || stats.ino !== seal!.folders[`./${path}`]?.[0]) {
      changes.stale.push({ path, entry });
      return;
    }
    openFolder(under(root, path), stats);
    const present = new Set(namesIn(under(root, path)));
    for (const [name, child] of entry.children!) {
      if (!present.delete(name)) changes.stale.push({ path: under(path, name), entry: child });
      else if (leading.has(under(path, name))) await compare(under(path, name), child);
    }
    for (const name of present) changes.stale.push({ path: under(path, name), entry: undefined });
    changes.folders.push({ path, entry, stats, isTouched: touched.has(path) });
    await pause();
  }
}
