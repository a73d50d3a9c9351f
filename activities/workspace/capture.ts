/**
 * The patch is git's diff of two small trees that hold only what changed. Git never sees the workspace,
 * so nothing that the agent wrote there can steer it.
 */
import { chmodSync, mkdirSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../campaign/errors.ts';
import { bytesOf, namesIn, parentOf, pause, rawOf, statOf, textOf, under, type Raw } from '../corpus/disk.ts';
import { withoutIgnored } from '../corpus/ignore.ts';
import {
  gitModeOf,
  isSymlink,
  isTrackable,
  oidOf,
  writeObject,
  writeTrees,
  type Tracked,
} from '../corpus/objects.ts';
import { ProgramError, alternates, git } from '../corpus/programs.ts';
import { treeOf, type Snapshot } from '../corpus/snapshot.ts';
import { contentOf, trackedIn } from '../corpus/tree.ts';
import { findChanges } from './changes.ts';
import { openFolder, removeTree } from './remove.ts';
import { readSeal } from './seal.ts';

export interface CaptureOptions {
  maxBytes: number;
  redact(bytes: Buffer): Buffer;
}

export type Capture = { patch: Buffer; paths: string[] } | { tooLarge: true };

/** Null for a path too long for the system, which no patch can make. */
type Found = Map<Raw, Pick<Stats, 'mode' | 'size'> | null>;

/** The least that a new file adds to a patch. */
const HEADER_BYTES = 40;

/** `touched` is what `touchedSince` gave. */
export async function capture(
  slot: string,
  snapshot: Snapshot,
  touched: Raw[] | null,
  options: CaptureOptions,
): Promise<Capture> {
  const root = rawOf(join(slot, 'tree'));
  const scratch = join(slot, 'scratch');
  const { stale } = await findChanges(root, await treeOf(snapshot), readSeal(slot), touched);

  const before = new Map<Raw, Tracked>();
  const found: Found = new Map();
  for (const { path, entry } of stale) {
    if (path && !isTrackable(path)) continue;
    if (entry) for (const file of await trackedIn(entry, path)) before.set(file.path, file);
    await collect(root, path, found);
  }
  const paths = [...found.keys()];
  const untracked = paths.filter((path) => !before.has(path));
  const counted = paths
    .filter((path) => before.has(path))
    .concat(await withoutIgnored(snapshot.base.gitDir, snapshot.rules, untracked));

  // A large tracked file may be edited or moved for a few bytes of patch, so only growth counts.
  let growthBytes = 0;
  for (const path of counted) growthBytes += (found.get(path)?.size ?? Infinity) + HEADER_BYTES;
  for (const file of before.values()) growthBytes -= file.size + HEADER_BYTES;
  if (growthBytes > options.maxBytes) return { tooLarge: true };

  try {
    await removeTree(scratch);
    mkdirSync(scratch);
    const after: Tracked[] = [];
    for (const path of counted) {
      const stats = found.get(path)!;
      const old = before.get(path);
      const mode = gitModeOf(stats.mode);
      if (!(stats.mode & 0o400)) chmodSync(bytesOf(under(root, path)), (stats.mode & 0o777) | 0o400);
      const bytes = await contentOf(under(root, path), stats);
      const isSame = old?.size === bytes.length && old.oid === (await oidOf('blob', bytes));
      if (isSame && old.mode === mode) {
        before.delete(path);
        continue;
      }
      const oid = isSame ? old.oid : await writeObject(scratch, 'blob', options.redact(bytes));
      const name = old ? path : options.redact(bytesOf(path)).toString('latin1');
      after.push({ path: name, mode, oid, size: 0, mtimeUs: 0 });
    }
    return await diff(snapshot, scratch, [...before.values()], after, options.maxBytes);
  } finally {
    await removeTree(scratch);
  }
}

/** The files and symlinks at or below a path. A nested repository gives its files, and never its `.git`. */
async function collect(root: Raw, path: Raw, found: Found): Promise<void> {
  await pause();
  let stats: Stats | undefined;
  try {
    stats = statOf(under(root, path));
  } catch (error) {
    if (codeOf(error) !== 'ENAMETOOLONG') throw error;
    found.set(path, null);
  }
  if (stats?.isDirectory()) {
    openFolder(under(root, path), stats);
    for (const name of namesIn(under(root, path)))
      if (isTrackable(name)) await collect(root, under(path, name), found);
  } else if (path && (stats?.isFile() || stats?.isSymbolicLink())) {
    found.set(path, { mode: stats.mode, size: stats.size });
  }
}

async function diff(
  snapshot: Snapshot,
  objects: string,
  before: Tracked[],
  after: Tracked[],
  maxBytes: number,
): Promise<Capture> {
  const paths = [...new Set(before.concat(after).map((file) => file.path))].sort().map(textOf);
  if (paths.length === 0) return { patch: Buffer.alloc(0), paths };
  const trees = [await writeTrees(objects, before), await writeTrees(objects, after)];
  const renames = isLinkNowFolder(before, after) ? '--no-renames' : '--find-renames';
  const { gitDir } = snapshot.base;
  const env = { GIT_OBJECT_DIRECTORY: objects, ...alternates([snapshot.objects]) };
  try {
    const args = ['diff-tree', '-r', '--patch', '--binary', '--full-index', renames, ...trees];
    return { patch: await git(gitDir, args, { cwd: gitDir, env, maxBytes }), paths };
  } catch (error) {
    if (error instanceof ProgramError && error.isOverLimit) return { tooLarge: true };
    throw error;
  }
}

/** `git apply` refuses to write below a symlink unless the patch deletes it outright. */
function isLinkNowFolder(before: Tracked[], after: Tracked[]): boolean {
  const links = new Set(before.filter((file) => isSymlink(file.mode)).map((file) => file.path));
  const isBelowLink = (path: Raw): boolean => path !== '' && (links.has(path) || isBelowLink(parentOf(path)));
  return links.size > 0 && after.some((file) => isBelowLink(parentOf(file.path)));
}
