/** Git's loose objects and index, written directly: no spawn, no filter, and no file hashed twice. See gitformat-index(5). */
import { createHash } from 'node:crypto';
import { constants, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { deflate, deflateSync } from 'node:zlib';
import { bytesOf, pause, type Raw } from './disk.ts';

/** A file or symlink as git sees it. */
export interface Tracked {
  path: Raw;
  mode: number;
  oid: string;
  size: number;
  mtimeUs: number;
}

type Kind = 'blob' | 'tree' | 'commit';

const CHUNK_BYTES = 1 << 20;

export function isSymlink(mode: number): boolean {
  return (mode & constants.S_IFMT) === constants.S_IFLNK;
}

export function gitModeOf(mode: number): number {
  if (isSymlink(mode)) return 0o120000;
  return mode & 0o100 ? 0o100755 : 0o100644;
}

export function isTrackable(path: Raw): boolean {
  return !/(^|\/)(\.git|\.\.?|)(\/|$)/i.test(path);
}

/** An empty repository, in which a file's bytes are its blob's bytes whatever `.gitattributes` says. */
export function writeGitDir(gitDir: string): void {
  for (const folder of ['objects/pack', 'objects/info', 'refs/heads', 'refs/tags', 'info', 'hooks']) {
    mkdirSync(join(gitDir, folder), { recursive: true });
  }
  writeFileSync(join(gitDir, 'HEAD'), 'ref: refs/heads/main\n');
  writeFileSync(join(gitDir, 'info/attributes'), '* -text -eol -ident -filter !working-tree-encoding\n');
}

export async function oidOf(kind: Kind, bytes: Buffer): Promise<string> {
  const hash = createHash('sha1').update(`${kind} ${bytes.length}\0`);
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
    hash.update(bytes.subarray(start, start + CHUNK_BYTES));
    await pause();
  }
  return hash.digest('hex');
}

export async function writeObject(objects: string, kind: Kind, bytes: Buffer): Promise<string> {
  const oid = await oidOf(kind, bytes);
  const folder = join(objects, oid.slice(0, 2));
  const file = join(folder, oid.slice(2));
  if (existsSync(file)) return oid;
  const whole = Buffer.concat([Buffer.from(`${kind} ${bytes.length}\0`), bytes]);
  const compress = whole.length > CHUNK_BYTES ? promisify(deflate) : deflateSync;
  mkdirSync(folder, { recursive: true });
  writeFileSync(file, await compress(whole, { level: 0 }));
  return oid;
}

/** Writes the trees that hold these files, and returns the root's id. */
export function writeTrees(objects: string, files: Tracked[]): Promise<string> {
  const sorted = inGitOrder(files);
  let next = 0;
  return write('');

  async function write(prefix: Raw): Promise<string> {
    const rows: Buffer[] = [];
    while (sorted[next]?.path.startsWith(prefix)) {
      const { path, mode, oid } = sorted[next]!;
      const slash = path.indexOf('/', prefix.length);
      if (slash < 0) {
        rows.push(bytesOf(`${mode.toString(8)} ${path.slice(prefix.length)}\0`), Buffer.from(oid, 'hex'));
        next++;
      } else {
        const subtree = await write(path.slice(0, slash + 1));
        rows.push(bytesOf(`40000 ${path.slice(prefix.length, slash)}\0`), Buffer.from(subtree, 'hex'));
      }
    }
    return writeObject(objects, 'tree', Buffer.concat(rows));
  }
}

/** Its stat data is size and mtime alone, so that one index serves every copy of the tree. */
export async function writeIndex(file: string, files: Tracked[]): Promise<void> {
  const lengthOf = (path: Raw): number => (62 + path.length + 8) & ~7;
  const index = Buffer.alloc(files.reduce((sum, { path }) => sum + lengthOf(path), 12));
  index.write('DIRC');
  index.writeUInt32BE(2, 4);
  index.writeUInt32BE(files.length, 8);
  let at = 12;
  for (const { path, mode, oid, size, mtimeUs } of inGitOrder(files)) {
    index.writeUInt32BE(Math.floor(mtimeUs / 1e6) >>> 0, at + 8);
    index.writeUInt32BE(mode, at + 24);
    index.writeUInt32BE(size >>> 0, at + 36);
    index.write(oid, at + 40, 'hex');
    index.writeUInt16BE(Math.min(path.length, 0xfff), at + 60);
    index.write(path, at + 62, 'latin1');
    at += lengthOf(path);
    await pause();
  }
  writeFileSync(file, Buffer.concat([index, createHash('sha1').update(index).digest()]));
}

function inGitOrder(files: Tracked[]): Tracked[] {
  return files.toSorted((a, b) => (a.path < b.path ? -1 : 1));
}
