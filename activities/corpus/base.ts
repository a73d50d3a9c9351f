/** A base is a corpus after its `setup`, with no task's overlay. Tasks share it. */
import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { SetupError, codeOf } from '../../campaign/errors.ts';
import type { Corpus } from '../../campaign/frozen.ts';
import { buildOnce, digestOf } from '../host/files.ts';
import { openFolder, removeTree } from '../workspace/remove.ts';
import { bytesOf, rawOf, statOf, under } from './disk.ts';
import { withoutIgnored, writeRules } from './ignore.ts';
import { listCommit } from './listing.ts';
import { isTrackable, oidOf, writeGitDir, writeIndex, writeObject, type Tracked } from './objects.ts';
import { git, run } from './programs.ts';
import { packBlobs, writeRepository, type Store } from './repository.ts';
import { contentOf, leavesOf, readManifest, scanTree, trackedIn, writeManifest, type Entry } from './tree.ts';

export type RunSetup = (folder: string, command: string) => Promise<void>;

export interface Base {
  /** New with every build, so that a slot is never taken for a copy of an earlier one. */
  id: string;
  folder: string;
  /** The pristine files, without a `.git`. */
  files: string;
  /** A bare repository in which the host can run git. */
  gitDir: string;
}

const TREES_IN_MEMORY = 8;
const trees = new Map<string, Promise<Entry>>();

export async function ensureBase(home: string, corpus: Corpus, runSetup: RunSetup): Promise<Base> {
  const key = digestOf(JSON.stringify([corpus.sha, corpus.setup])).slice(0, 16);
  const folder = await buildOnce(join(home, 'corpora', 'snapshots', key), async (draft) => {
    try {
      await build(home, corpus, runSetup, draft);
    } catch (error) {
      await removeTree(draft);
      throw error;
    }
  });
  const id = readFileSync(join(folder, 'id'), 'utf8');
  return { id, folder, files: join(folder, 'files'), gitDir: join(folder, 'store') };
}

export function treeOfBase(base: Base): Promise<Entry> {
  const tree = trees.get(base.id) ?? readManifest(join(base.folder, 'manifest'), rawOf(base.files));
  trees.delete(base.id);
  trees.set(base.id, tree);
  if (trees.size > TREES_IN_MEMORY) trees.delete(trees.keys().next().value!);
  tree.catch(() => trees.delete(base.id));
  return tree;
}

export async function storeOf(base: Base): Promise<Store> {
  const packs = JSON.parse(await readFile(join(base.folder, 'packs.json'), 'utf8')) as Store['packs'];
  return { gitDir: base.gitDir, packs, objectFolders: [] };
}

async function build(home: string, corpus: Corpus, runSetup: RunSetup, draft: string): Promise<void> {
  const { files, emptyFolders, objectFolders } = await listCommit(home, corpus.repo, corpus.sha);
  const folder = join(draft, 'files');
  const store: Store = { gitDir: join(draft, 'store'), packs: [], objectFolders };
  writeGitDir(store.gitDir);
  store.packs = await packBlobs(store, store.gitDir, files);
  store.objectFolders = [];

  mkdirSync(folder);
  await writeIndex(join(draft, 'index'), files);
  const env = { GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(draft, 'index') };
  await git(store.gitDir, ['checkout-index', '--all'], { cwd: folder, env });
  await removeTree(join(draft, 'index'));
  for (const path of emptyFolders) mkdirSync(bytesOf(under(rawOf(folder), path)), { recursive: true });
  // Git compares whole seconds, so an edit made at once must fall in a later one.
  let tree = await scanTree(rawOf(folder), (Math.floor(Date.now() / 1000) - 2) * 1e6);
  const leaves = await leavesOf(tree);
  for (const { path, oid } of files) leaves.get(path)!.oid = oid;

  if (corpus.setup !== null) {
    const before = await trackedIn(tree);
    await writeRepository(store, join(draft, '.git'), before);
    // A copy, since the packs are linked to the store's and `setup` may write to them.
    await run('cp', ['-RPp', '.git', 'files'], { cwd: draft });
    await removeTree(join(draft, '.git'));
    await runSetup(folder, corpus.setup);
    tree = await scanAfterSetup(folder);
    await trackAfterSetup(store, join(draft, 'rules'), tree, before);
    store.packs = await packBlobs(store, store.gitDir, await trackedIn(tree));
  }
  await writeManifest(join(draft, 'manifest'), tree);
  writeFileSync(join(draft, 'packs.json'), JSON.stringify(store.packs));
  writeFileSync(join(draft, 'id'), randomBytes(6).toString('hex'));
}

async function scanAfterSetup(folder: string): Promise<Entry> {
  const stats = statOf(rawOf(folder));
  if (!stats?.isDirectory())
    throw new SetupError('`setup` removed the folder it ran in. Make it work in place.');
  openFolder(rawOf(folder), stats);
  await removeTree(join(folder, '.git'));
  try {
    return await scanTree(rawOf(folder), null);
  } catch (error) {
    if (codeOf(error) !== 'ENAMETOOLONG') throw error;
    throw new SetupError("`setup` left a path longer than the system's limit. Make it remove that folder.");
  }
}

/** Whatever `setup` did to tracked or unignored files becomes part of the commit. */
async function trackAfterSetup(store: Store, rules: string, tree: Entry, before: Tracked[]): Promise<void> {
  const oids = new Map(before.map((file) => [file.path, file.oid]));
  const leaves = await leavesOf(tree);
  const all = [...leaves.keys()].filter(isTrackable);
  await writeRules(rules, tree);
  const added = await withoutIgnored(
    store.gitDir,
    rules,
    all.filter((path) => !oids.has(path)),
  );
  await removeTree(rules);
  for (const path of [...all.filter((path) => oids.has(path)), ...added]) {
    const entry = leaves.get(path)!;
    const bytes = await contentOf(under(entry.source, path), entry);
    entry.oid = await oidOf('blob', bytes);
    if (entry.oid !== oids.get(path)) await writeObject(join(store.gitDir, 'objects'), 'blob', bytes);
  }
}
