/** A snapshot is what an attempt starts from: a base, and over it a layer with the task's overlay and the `.git`. */
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Corpus } from '../../campaign/frozen.ts';
import { buildOnce, digestOf } from '../host/files.ts';
import { layOver } from '../workspace/apply.ts';
import { copyLeaf } from '../workspace/copy.ts';
import { removeTree } from '../workspace/remove.ts';
import { ensureBase, storeOf, treeOfBase, type Base, type RunSetup } from './base.ts';
import { bytesOf, joinNul, parentOf, rawOf, under } from './disk.ts';
import { isIgnoreFile, withoutIgnored, writeRules } from './ignore.ts';
import { isTrackable, writeObject } from './objects.ts';
import { writeRepository } from './repository.ts';
import { contentOf, leavesOf, merge, readManifest, scanTree, trackedIn, writeManifest } from './tree.ts';
import type { Entry } from './tree.ts';

export interface Snapshot {
  /** The workspace's only commit. The same files give the same id on every host. */
  commit: string;
  /** The tracked paths, each followed by a NUL. */
  trackedFile: string;
  base: Base;
  layerFolder: string;
  layer: Entry;
  /** A folder with its ignore files alone. */
  rules: string;
  objects: string;
}

const snapshots = new Map<string, Promise<Snapshot>>();

/** `overlayFolder` must be named after its contents, as `materialize` does: it is read once. */
export async function ensureSnapshot(
  home: string,
  corpus: Corpus,
  overlayFolder: string | null,
  runSetup: RunSetup,
): Promise<Snapshot> {
  const key = JSON.stringify([home, corpus.sha, corpus.setup, overlayFolder]);
  const known = snapshots.get(key);
  if (known) {
    // The folder is named after the base's id, so it is gone for good once the caches have been cleaned.
    if (existsSync((await known).layerFolder)) return known;
    if (snapshots.get(key) !== known) return ensureSnapshot(home, corpus, overlayFolder, runSetup);
  }
  const snapshot = load(home, corpus, overlayFolder, runSetup);
  snapshots.set(key, snapshot);
  snapshot.catch(() => snapshots.delete(key));
  return snapshot;
}

export async function treeOf(snapshot: Snapshot): Promise<Entry> {
  return merge(await treeOfBase(snapshot.base), snapshot.layer);
}

async function load(
  home: string,
  corpus: Corpus,
  overlay: string | null,
  runSetup: RunSetup,
): Promise<Snapshot> {
  const base = await ensureBase(home, corpus, runSetup);
  const name = digestOf(JSON.stringify([base.id, overlay])).slice(0, 16);
  const folder = await buildOnce(join(base.folder, 'layers', name), (draft) =>
    buildLayer(base, overlay, corpus.setup !== null, draft),
  );
  return {
    commit: readFileSync(join(folder, 'files/.git/refs/heads/main'), 'utf8').trim(),
    trackedFile: join(folder, 'tracked'),
    base,
    layerFolder: folder,
    layer: await readManifest(join(folder, 'manifest'), rawOf(join(folder, 'files'))),
    rules: join(folder, 'rules'),
    objects: join(folder, 'files/.git/objects'),
  };
}

async function buildLayer(
  base: Base,
  overlay: string | null,
  hasSetup: boolean,
  draft: string,
): Promise<void> {
  const files = join(draft, 'files');
  const gitDir = join(files, '.git');
  const objects = join(draft, 'objects');
  const baseTree = await treeOfBase(base);
  // Make must see the overlay as newer than what `setup` built. Otherwise its age shouldn't point it out.
  const timeUs = hasSetup ? Date.now() * 1000 : baseTree.mtimeUs;

  mkdirSync(files);
  mkdirSync(objects);
  if (overlay) await layOver(files, overlay);
  await removeTree(gitDir);
  const overlaid = await scanTree(rawOf(files), timeUs);
  await writeRules(join(draft, 'rules'), merge(baseTree, overlaid));
  await adoptUnignored(base, draft, baseTree, overlaid);

  const layer = await scanTree(rawOf(files), timeUs);
  for (const [path, entry] of await leavesOf(layer)) {
    if (!isTrackable(path)) continue;
    entry.oid = await writeObject(objects, 'blob', await contentOf(under(entry.source, path), entry));
  }
  const tracked = await trackedIn(merge(baseTree, layer));
  await writeRepository({ ...(await storeOf(base)), objectFolders: [objects] }, gitDir, tracked);
  await removeTree(objects);

  const repository = await scanTree(rawOf(gitDir), baseTree.mtimeUs);
  // Git reads every file that isn't older than the index.
  repository.children!.get('index')!.mtimeUs = Date.now() * 1000;
  layer.children!.set('.git', repository);
  await writeManifest(join(draft, 'manifest'), layer);
  writeFileSync(join(draft, 'tracked'), joinNul(tracked.map((file) => file.path)));
}

/** An overlay's `.gitignore` may stop ignoring what `setup` made. Those files join the layer, and so the commit. */
async function adoptUnignored(base: Base, draft: string, baseTree: Entry, overlaid: Entry): Promise<void> {
  const own = await leavesOf(overlaid);
  if (![...own.keys()].some(isIgnoreFile)) return;
  const leaves = await leavesOf(merge(baseTree, overlaid));
  const untracked = [...leaves.keys()].filter(
    (path) => !leaves.get(path)!.oid && !own.has(path) && isTrackable(path),
  );
  for (const path of await withoutIgnored(base.gitDir, join(draft, 'rules'), untracked)) {
    const copy = under(overlaid.source, path);
    mkdirSync(bytesOf(parentOf(copy)), { recursive: true });
    await copyLeaf(under(baseTree.source, path), copy, leaves.get(path)!);
  }
}
