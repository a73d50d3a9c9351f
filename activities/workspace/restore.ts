import { chmodSync, mkdirSync, renameSync } from 'node:fs';
import { rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import { bytesOf, pause, rawOf, setTime, statOf, under, type Raw } from '../corpus/disk.ts';
import { run } from '../corpus/programs.ts';
import { treeOf, type Snapshot } from '../corpus/snapshot.ts';
import { treeOfBase } from '../corpus/base.ts';
import { leavesOf, visit, type Entry } from '../corpus/tree.ts';
import { findChanges } from './changes.ts';
import { copyLeaf } from './copy.ts';
import { removeRaw, removeTree } from './remove.ts';
import { breakSeal, readSeal, writeSeal, type Seal } from './seal.ts';

/** Past this many entries, moving them to a new folder costs more than the rest of an attempt. */
const CROWDED = 1000;

/**
 * Makes a slot's tree equal to the snapshot, given what `touchedSince` found.
 * A kill at any point is safe: the old seal stays until the
 * end, and what was done so far is later than it.
 */
export async function restore(slot: string, snapshot: Snapshot, changed: Raw[] | null): Promise<void> {
  let seal = readSeal(slot);
  if (seal?.layerFolder === snapshot.layerFolder && changed?.length === 0) return;
  const root = rawOf(join(slot, 'tree'));
  const scratch = rawOf(join(slot, 'scratch'));
  await removeRaw(scratch);
  let touched = changed;
  const stats = statOf(root);
  if (!seal || !touched || !stats?.isDirectory() || stats.ino !== seal.folders['./']![0]) {
    seal = await copyBase(slot, snapshot);
    touched = [];
  }

  const layerFiles = [...(await leavesOf(snapshot.layer)).keys()];
  if (seal.layerFolder !== snapshot.layerFolder)
    touched = touched.concat(differing(seal.layerFiles, layerFiles));
  const { stale, folders } = await findChanges(root, await treeOf(snapshot), seal, touched);
  const record = seal.folders;
  for (const { path, entry } of stale) {
    await removeRaw(under(root, path));
    if (entry) await copy(path, entry);
    await pause();
  }
  for (const { path, entry, stats, isTouched } of folders) {
    const hasGrown = stats.size > record[`./${path}`]![1];
    if (hasGrown || (isTouched && entry.children!.size <= CROWDED))
      await renew(under(root, path), entry, scratch);
    finishFolder(path, entry);
  }
  await writeSeal(slot, { ...seal, layerFolder: snapshot.layerFolder, layerFiles });

  async function copy(path: Raw, entry: Entry): Promise<void> {
    if (entry.children) {
      mkdirSync(bytesOf(under(root, path)));
      for (const [name, child] of entry.children) await copy(under(path, name), child);
      finishFolder(path, entry);
    } else {
      await copyLeaf(under(entry.source, path), under(root, path), entry);
      setTime(under(root, path), entry.mtimeUs);
    }
  }

  function finishFolder(path: Raw, entry: Entry): void {
    chmodSync(bytesOf(under(root, path)), entry.mode & 0o777);
    setTime(under(root, path), entry.mtimeUs);
    recordFolder(record, root, path);
  }
}

/** Starts the slot afresh with the base's files, and returns the seal that would describe them. */
async function copyBase(slot: string, { base }: Snapshot): Promise<Seal> {
  const tree = join(slot, 'tree');
  breakSeal(slot);
  await removeTree(tree);
  mkdirSync(tree);
  // It writes through its working folder, so a copy that outlives a killed worker can't reach the next tree.
  await run('cp', ['-RPp', `${base.files}/.`, '.'], { cwd: tree });
  const seal: Seal = { layerFolder: '', layerFiles: [], folders: {}, totalBytes: 0, clockOffsetMs: 0 };
  await visit(await treeOfBase(base), (path, entry) => {
    if (entry.children) recordFolder(seal.folders, rawOf(tree), path);
    seal.totalBytes += entry.size;
  });
  return seal;
}

function recordFolder(record: Seal['folders'], root: Raw, path: Raw): void {
  const { ino, size } = statOf(under(root, path))!;
  record[`./${path}`] = [ino, size];
}

/** The files to replace when one layer follows another. A pack is named after its contents, so may stay. */
function differing(before: Raw[], after: Raw[]): Raw[] {
  const isSharedPack = (path: Raw): boolean =>
    path.startsWith('.git/objects/pack/') && before.includes(path) && after.includes(path);
  return before.concat(after).filter((path) => !isSharedPack(path));
}

/** Moves a folder's entries to a new one. The old one may have gained size, attributes or an access list. */
async function renew(folder: Raw, entry: Entry, scratch: Raw): Promise<void> {
  mkdirSync(bytesOf(scratch));
  for (const name of entry.children!.keys()) {
    renameSync(bytesOf(under(folder, name)), bytesOf(under(scratch, name)));
    await pause();
  }
  await rmdir(bytesOf(folder));
  renameSync(bytesOf(scratch), bytesOf(folder));
}
