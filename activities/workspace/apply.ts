import { mkdirSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { bytesOf, namesIn, rawOf, statOf, under, type Raw } from '../corpus/disk.ts';
import { isTrackable } from '../corpus/objects.ts';
import { git } from '../corpus/programs.ts';
import { copyLeaf } from './copy.ts';
import { PatchError, movesIn, readingsOf, refusal } from './patch.ts';
import { openFolder, removeRaw } from './remove.ts';

export { PatchError, patchPaths } from './patch.ts';

/** Applies a patch to a clean tree, whose `.git` is therefore ours and converts nothing. */
export async function applyPatch(folder: string, patch: Buffer): Promise<void> {
  const readings = readingsOf(patch);
  if (readings.length === 0) return;
  await clearTheWay(rawOf(folder), readings[0]!);
  let first: unknown;
  // Git's own guess first. Then paths as they stand, as `diff -u` and `--no-prefix` write them.
  for (const strip of [[], ['-p0']]) {
    for (const text of readings) {
      try {
        const options = { cwd: folder, input: bytesOf(text) };
        return void (await git(join(folder, '.git'), ['apply', '--whitespace=nowarn', ...strip], options));
      } catch (error) {
        const refused = refusal(error, "doesn't apply");
        if (!(refused instanceof PatchError)) throw refused;
        first ??= refused;
      }
    }
  }
  throw first;
}

/** Puts files over whatever is at their paths, and follows no symlink. They are new, so make rebuilds. */
export function layOver(folder: string, filesFolder: string): Promise<void> {
  return lay(rawOf(filesFolder), rawOf(folder));
}

async function lay(from: Raw, to: Raw): Promise<void> {
  const present = statOf(to);
  if (present?.isDirectory()) {
    openFolder(to, present);
  } else {
    await removeRaw(to);
    mkdirSync(bytesOf(to));
  }
  for (const name of namesIn(from)) {
    const stats = statOf(under(from, name))!;
    if (stats.isDirectory()) {
      await lay(under(from, name), under(to, name));
    } else {
      await removeRaw(under(to, name));
      await copyLeaf(under(from, name), under(to, name), stats);
    }
  }
}

/** A patch says nothing of ignored files and empty folders, but git won't put a file where they are. */
async function clearTheWay(root: Raw, text: Raw): Promise<void> {
  const moves = movesIn(text);
  const removed = new Set(moves.removed);
  for (const path of moves.created.filter(isTrackable)) if (isRealFolder(root, path)) await prune(path);

  async function prune(path: Raw): Promise<void> {
    if (removed.has(path)) return;
    if (!statOf(under(root, path))!.isDirectory()) return removeRaw(under(root, path));
    for (const name of namesIn(under(root, path))) await prune(under(path, name));
    if (namesIn(under(root, path)).length === 0) rmdirSync(bytesOf(under(root, path)));
  }
}

function isRealFolder(root: Raw, path: Raw): boolean {
  let prefix = root;
  return path.split('/').every((name) => statOf((prefix = under(prefix, name)))?.isDirectory());
}
