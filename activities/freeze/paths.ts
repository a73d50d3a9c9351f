import { existsSync, realpathSync, statSync, type Stats } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { shown, type Place } from '../../campaign/spec-place.ts';

/** A path as written at a place: from the folder of that file, or from `~`. */
export function pathAt(place: Place, written: string): string {
  return resolve(folderOf(place), written.replace(/^~(?=\/|$)/, homedir));
}

export function folderOf(place: Place): string {
  return realpathSync(dirname(resolve(place.source.file)));
}

export function statOf(path: string): Stats | null {
  return existsSync(path) ? statSync(path) : null;
}

/** The real path of what the user named, or null and a mistake. */
export function existing(
  place: Place,
  written: string,
  kind: 'file' | 'folder' | 'file or folder',
): string | null {
  const path = pathAt(place, written);
  const stats = statOf(path);
  const found = stats?.isFile() ? 'file' : stats?.isDirectory() ? 'folder' : 'device, pipe or socket';
  if (stats && kind.includes(found)) return realpathSync(path);
  const got = `${shown(written)}, and ${path} ${stats ? `is a ${found}` : 'does not exist'}`;
  const advice = written.includes('\\') ? 'Separate folders with "/".' : 'Give its path from this file.';
  return place.fault(`expected a ${kind}, got ${got}. ${advice}`);
}

/** The path, then each folder above it. */
export function lineage(path: string): string[] {
  return path === '/' ? [path] : [path, ...lineage(dirname(path))];
}
