/**
 * A workspace's `.git`: one commit and no other object. A blob that an overlay replaces may be the very
 * fix, so it must go. Blobs are therefore spread over many packs, and an overlay costs only those it breaks.
 */
import { linkSync, mkdirSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { removeTree } from '../workspace/remove.ts';
import { writeGitDir, writeIndex, writeObject, type Tracked } from './objects.ts';
import { alternates, git } from './programs.ts';

export interface Pack {
  name: string;
  oids: string[];
}

/** A bare repository with a corpus's blobs, which no sandbox sees. */
export interface Store {
  gitDir: string;
  packs: Pack[];
  /** Where the objects are that it lacks. */
  objectFolders: string[];
}

const MIN_PACK_BYTES = 8 << 20;
const MAX_PACKS = 24;

const IDENTITY = 'Workspace <workspace@localhost> 946684800 +0000';

/** A restored file has a new inode and ctime, and must still count as unchanged without being read. */
const CONFIG = `[core]
\trepositoryformatversion = 0
\tfilemode = true
\tbare = false
\tcheckStat = minimal
\ttrustctime = false
[gc]
\tauto = 0
[user]
\tname = Workspace
\temail = workspace@localhost
`;

const packing = pLimit(availableParallelism());

/** Packs exactly these files' blobs into a repository. The store's packs serve as they are where they can. */
export async function packBlobs(store: Store, gitDir: string, files: Tracked[]): Promise<Pack[]> {
  const sizes = new Map(files.map((file) => [file.oid, file.size]));
  const totalBytes = files.reduce((sum, file) => sum + file.size, 0);
  const intact = store.packs.filter((pack) => pack.oids.every((oid) => sizes.has(oid)));
  for (const { name, oids } of intact) {
    for (const oid of oids) sizes.delete(oid);
    if (gitDir === store.gitDir) continue;
    for (const file of [`objects/pack/pack-${name}.pack`, `objects/pack/pack-${name}.idx`]) {
      linkSync(join(store.gitDir, file), join(gitDir, file));
    }
  }
  const groups: string[][] = [];
  let roomBytes = 0;
  for (const [oid, size] of sizes) {
    if (roomBytes <= 0) {
      groups.push([]);
      roomBytes = Math.max(MIN_PACK_BYTES, totalBytes / MAX_PACKS);
    }
    groups.at(-1)!.push(oid);
    roomBytes -= size;
  }
  return [...intact, ...(await Promise.all(groups.map((oids) => packing(() => pack(store, gitDir, oids)))))];
}

/** Writes a workspace's `.git`, and returns its commit, which depends on nothing but the files. */
export async function writeRepository(store: Store, gitDir: string, files: Tracked[]): Promise<string> {
  const loose = join(gitDir, 'loose');
  writeGitDir(gitDir);
  mkdirSync(loose);
  await packBlobs(store, gitDir, files);
  await writeIndex(join(gitDir, 'index'), files);
  const all = { ...store, objectFolders: [...store.objectFolders, loose] };
  const env = {
    GIT_OBJECT_DIRECTORY: loose,
    ...alternates([join(store.gitDir, 'objects'), ...store.objectFolders]),
  };
  const ask = async (...args: string[]): Promise<string[]> =>
    (await git(gitDir, args, { cwd: gitDir, env })).toString().match(/(?<=^|^\d+ tree )[0-9a-f]{40}/gm) ?? [];
  // It also records the trees in the index, which spares `git status` from reading them.
  const [tree] = await ask('write-tree');
  const text = `tree ${tree}\nauthor ${IDENTITY}\ncommitter ${IDENTITY}\n\nInitial commit\n`;
  const commit = await writeObject(loose, 'commit', Buffer.from(text));
  await pack(all, gitDir, [commit, tree!, ...(await ask('ls-tree', '-r', '-d', tree!))]);
  await removeTree(loose);
  writeFileSync(join(gitDir, 'refs/heads/main'), `${commit}\n`);
  writeFileSync(join(gitDir, 'config'), CONFIG);
  return commit;
}

/** What is packed already is copied as it is. The rest is stored: compressing takes longer than copying. */
async function pack(store: Store, gitDir: string, oids: string[]): Promise<Pack> {
  const args = ['pack-objects', '--quiet', '--window=0', '--compression=0', 'objects/pack/pack'];
  const name = await git('.', args, {
    cwd: gitDir,
    env: alternates([join(store.gitDir, 'objects'), ...store.objectFolders]),
    input: `${oids.join('\n')}\n`,
  });
  return { name: name.toString().trim(), oids };
}
