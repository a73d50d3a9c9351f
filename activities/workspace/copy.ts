import { chmodSync, constants, symlinkSync, writeFileSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { bytesOf, type Raw } from '../corpus/disk.ts';
import { isSymlink } from '../corpus/objects.ts';
import { LARGE_BYTES, contentOf } from '../corpus/tree.ts';

/** Copies a file or a symlink to a path where nothing is. The copy's mtime is now. */
export async function copyLeaf(from: Raw, to: Raw, leaf: { mode: number; size: number }): Promise<void> {
  if (isSymlink(leaf.mode)) return symlinkSync(await contentOf(from, leaf), bytesOf(to));
  if (leaf.size > LARGE_BYTES) {
    await copyFile(bytesOf(from), bytesOf(to), constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
  } else {
    // Node's own copy truncates the new file, on which ext4 starts writing it to the disk at once.
    writeFileSync(bytesOf(to), await contentOf(from, leaf), { flag: 'wx' });
  }
  chmodSync(bytesOf(to), leaf.mode & 0o777);
}
