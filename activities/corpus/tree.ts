/** What a pristine tree holds, in memory. An overlay's tree shares all that it doesn't change with its base's. */
import { chmodSync, lstatSync, readFileSync, readlinkSync, unlinkSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { bytesOf, joinNul, namesIn, parentOf, pause, setTime, splitNul, under, type Raw } from './disk.ts';
import { gitModeOf, isSymlink, type Tracked } from './objects.ts';

export interface Entry {
  /** With the type bits. */
  mode: number;
  mtimeUs: number;
  size: number;
  /** Empty unless git tracks it. */
  oid: string;
  /** The root of the folder that holds the pristine copy. */
  source: Raw;
  /** Null unless it is a folder. */
  children: Map<Raw, Entry> | null;
}

const FOLDER = 0o040000;

/** Files above this size are read and copied off the event loop. */
export const LARGE_BYTES = 1 << 20;

/**
 * Describes a folder, and makes it one that can be copied exactly: readable by its owner, with no special
 * file, and with times in whole microseconds. Given `timeUs`, everything gets that time.
 */
export async function scanTree(source: Raw, timeUs: number | null, path: Raw = ''): Promise<Entry> {
  const absolute = under(source, path);
  const stats = lstatSync(bytesOf(absolute), { bigint: true });
  const isFolder = stats.isDirectory();
  const mode = (Number(stats.mode) & ~0o7000) | (isFolder ? 0o700 : 0o400);
  if (mode !== Number(stats.mode) && !stats.isSymbolicLink()) chmodSync(bytesOf(absolute), mode & 0o777);
  const mtimeUs = timeUs ?? Math.max(0, Number(stats.mtimeNs / 1000n));
  const children = isFolder ? new Map<Raw, Entry>() : null;
  for (const name of isFolder ? namesIn(absolute) : []) {
    await pause();
    const child = await scanTree(source, timeUs, under(path, name));
    if (child.children || isSymlink(child.mode) || isFile(child.mode)) children!.set(name, child);
    else unlinkSync(bytesOf(under(absolute, name)));
  }
  setTime(absolute, mtimeUs);
  return { mode, mtimeUs, size: isFolder ? 0 : Number(stats.size), oid: '', source, children };
}

export function isFile(mode: number): boolean {
  return (mode & 0o170000) === 0o100000;
}

/** Parents come before their children. */
export async function visit(
  entry: Entry,
  see: (path: Raw, entry: Entry) => void,
  path: Raw = '',
): Promise<void> {
  see(path, entry);
  for (const [name, child] of entry.children ?? []) {
    if (child.children) await visit(child, see, under(path, name));
    else see(under(path, name), child);
  }
  await pause();
}

/** Files and symlinks, by path. */
export async function leavesOf(tree: Entry, root: Raw = ''): Promise<Map<Raw, Entry>> {
  const leaves = new Map<Raw, Entry>();
  await visit(tree, (path, entry) => entry.children || leaves.set(path, entry), root);
  return leaves;
}

export async function trackedIn(tree: Entry, root: Raw = ''): Promise<Tracked[]> {
  const files: Tracked[] = [];
  const see = (path: Raw, { mode, oid, size, mtimeUs }: Entry): void => {
    if (oid) files.push({ path, mode: gitModeOf(mode), oid, size, mtimeUs });
  };
  await visit(tree, see, root);
  return files;
}

export function entryAt(tree: Entry, path: Raw): Entry | undefined {
  if (!path) return tree;
  return path.split('/').reduce<Entry | undefined>((entry, name) => entry?.children?.get(name), tree);
}

/** Where both have a folder it keeps the lower one's mode and time. Elsewhere the upper entry wins. */
export function merge(lower: Entry | undefined, upper: Entry): Entry {
  if (!lower?.children || !upper.children) return upper;
  const children = new Map(lower.children);
  for (const [name, child] of upper.children) children.set(name, merge(children.get(name), child));
  return { ...lower, children };
}

/** A file's bytes, or a symlink's target. */
export async function contentOf(path: Raw, { mode, size }: { mode: number; size: number }): Promise<Buffer> {
  await pause();
  if (isSymlink(mode)) return readlinkSync(bytesOf(path), 'buffer');
  return size > LARGE_BYTES ? readFile(bytesOf(path)) : readFileSync(bytesOf(path));
}

export async function writeManifest(file: string, tree: Entry): Promise<void> {
  const rows: Raw[] = [];
  await visit(tree, (path, { mode, mtimeUs, size, oid }) =>
    rows.push(`${mode} ${mtimeUs} ${size} ${oid}`, path),
  );
  await writeFile(file, joinNul(rows));
}

export async function readManifest(file: string, source: Raw): Promise<Entry> {
  const rows = splitNul(await readFile(file));
  const folders = new Map<Raw, Entry>();
  for (let row = 0; row < rows.length; row += 2) {
    const [mode, mtimeUs, size, oid] = rows[row]!.split(' ');
    const path = rows[row + 1]!;
    const children = (Number(mode) & 0o170000) === FOLDER ? new Map<Raw, Entry>() : null;
    const entry = {
      mode: Number(mode),
      mtimeUs: Number(mtimeUs),
      size: Number(size),
      oid: oid!,
      source,
      children,
    };
    if (path) folders.get(parentOf(path))!.children!.set(path.slice(path.lastIndexOf('/') + 1), entry);
    if (children) folders.set(path, entry);
    await pause();
  }
  return folders.get('')!;
}
