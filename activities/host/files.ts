import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readdir, rename, stat, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Blobs, Digest, FileEntry, Files } from '../../campaign/frozen.ts';
import { removeTree } from '../workspace/remove.ts';
import { withLock } from './lock.ts';

/** Reads frozen bytes: from the ledger, or from memory before a campaign is stored. */
export type ReadBlobs = (digests: Digest[]) => Promise<Map<Digest, Buffer>>;

export function digestOf(bytes: Buffer | string): Digest {
  return createHash('sha256').update(bytes).digest('hex');
}

export async function readBlob(read: ReadBlobs, digest: Digest): Promise<Buffer> {
  return (await read([digest])).get(digest)!;
}

/** Builds a folder once across processes. It appears whole or not at all. */
export async function buildOnce(folder: string, build: (draft: string) => Promise<void>): Promise<string> {
  const exists = (): Promise<boolean> => stat(folder).then(Boolean, () => false);
  if (await exists()) return folder;
  await withLock(`${folder}.lock`, async () => {
    if (await exists()) return;
    // A killed builder's child may still be writing to its draft, so none is reused, and one may not go yet.
    const prefix = `${basename(folder)}.draft-`;
    for (const name of await readdir(dirname(folder))) {
      if (name.startsWith(prefix)) await removeTree(join(dirname(folder), name)).catch(() => {});
    }
    const draft = join(dirname(folder), prefix + randomUUID().slice(0, 8));
    await mkdir(draft);
    await build(draft);
    await rename(draft, folder);
  });
  return folder;
}

/** Frozen files as a folder in the home. Callers only read it. */
export function materialize(home: string, read: ReadBlobs, files: Files): Promise<string> {
  return buildOnce(join(home, 'files', files), async (draft) => {
    const entries = JSON.parse((await readBlob(read, files)).toString()) as FileEntry[];
    const blobs = await read(entries.flatMap((entry) => ('digest' in entry ? [entry.digest] : [])));
    for (const entry of entries) {
      const path = join(draft, entry.path);
      await mkdir(dirname(path), { recursive: true });
      if ('link' in entry) await symlink(entry.link, path);
      else await writeFile(path, blobs.get(entry.digest)!, { mode: entry.executable ? 0o755 : 0o644 });
    }
  });
}

/** Reads from memory first, and from `rest` whatever isn't there. */
export function readerOf(blobs: Blobs, rest?: ReadBlobs): ReadBlobs {
  return async (digests) => {
    const missing = digests.filter((digest) => !blobs.has(digest));
    return rest && missing.length > 0 ? new Map([...blobs, ...(await rest(missing))]) : blobs;
  };
}
