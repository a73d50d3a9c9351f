import { lstatSync, readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { InputError } from '../../campaign/errors.ts';
import type { Blobs, Digest, FileEntry, Files } from '../../campaign/frozen.ts';
import { MOST_FILE_BYTES, MOST_INPUT_BYTES, MOST_INPUT_FILES } from '../../campaign/spec-limits.ts';
import { refuseMistakes, type Place } from '../../campaign/spec-place.ts';
import { digestOf } from '../host/files.ts';
import { isWithin } from '../host/paths.ts';
import { statOf } from './paths.ts';
import { readBytes } from './read.ts';

/** A file or link to freeze: where it is on this host, or what it points to. */
export type Item = { path: string } & ({ from: string } | { link: string });

/** Gathers the bytes of a campaign's input files, reading each once. */
export class Inputs {
  readonly blobs: Blobs = new Map();
  private readonly digests = new Map<string, Digest>();
  private readonly sized = new Set<string>();
  private bytes = 0;

  file(place: Place, path: string): Digest {
    this.admit(place, path);
    const digest = this.digests.get(path) ?? this.store(readBytes(path));
    this.digests.set(path, digest);
    return digest;
  }

  files(place: Place, items: Item[]): Files {
    // Sizes come first, so that too much is refused before any of it is read.
    for (const item of items) if ('from' in item) this.admit(place, item.from);
    const entries = items.map((item): FileEntry => {
      if ('link' in item) return { path: item.path, link: item.link };
      const executable = (lstatSync(item.from).mode & 0o100) !== 0;
      return { path: item.path, digest: this.file(place, item.from), executable };
    });
    return this.store(Buffer.from(JSON.stringify(entries.sort((a, b) => (a.path < b.path ? -1 : 1)))));
  }

  private store(bytes: Buffer): Digest {
    const digest = digestOf(bytes);
    this.blobs.set(digest, bytes);
    return digest;
  }

  private admit(place: Place, path: string): void {
    if (this.sized.has(path)) return;
    const { size } = lstatSync(path);
    this.sized.add(path);
    this.bytes += size;
    if (size > MOST_FILE_BYTES) refuseSize(place, `${MOST_FILE_BYTES / 2 ** 20} MiB a file`, path);
    if (this.bytes > MOST_INPUT_BYTES)
      refuseSize(place, `${MOST_INPUT_BYTES / 2 ** 20} MiB of input files`, path);
    if (this.sized.size > MOST_INPUT_FILES) refuseSize(place, `${MOST_INPUT_FILES} input files`, path);
  }
}

function refuseSize(place: Place, limit: string, path: string): void {
  const advice = 'Put large files in the corpus, or list them under `sandbox.read`.';
  place.fault(`expected at most ${limit}, got more at ${path}. ${advice}`);
  refuseMistakes(place.source.mistakes);
}

/** The files and links below a folder. Git's own files, sockets, pipes and devices are left out. */
export function walk(place: Place, folder: string, skip: (path: string) => boolean = () => false): string[] {
  const found: string[] = [];
  const folders = [folder];
  for (const current of folders) {
    for (const entry of readdirSync(current, { withFileTypes: true })) {
      const path = join(current, entry.name);
      if (entry.name.toLowerCase() === '.git' || skip(path)) continue;
      if (entry.name.includes('\uFFFD') && !statOf(path)) {
        throw new InputError(`${path}: expected a file name in UTF-8, got another encoding. Rename it.`);
      }
      if (entry.isDirectory()) folders.push(path);
      else if (entry.isFile() || entry.isSymbolicLink()) found.push(path);
    }
    if (found.length + folders.length > MOST_INPUT_FILES)
      refuseSize(place, `${MOST_INPUT_FILES} input files`, current);
  }
  return found;
}

/** A folder that is laid over another. Its links must stay inside it, or they would reach the host's files. */
export function itemsOf(place: Place, folder: string): Item[] {
  return walk(place, folder).map((from) => {
    const path = relative(folder, from);
    if (!lstatSync(from).isSymbolicLink()) return { path, from };
    const link = readlinkSync(from);
    const climbs = link.startsWith('/') || join(dirname(path), link).split('/')[0] === '..';
    if (
      climbs ||
      !isWithin(statOf(from) ? realpathSync.native(from) : resolve(dirname(from), link), folder)
    ) {
      place.fault(
        `expected relative links that stay inside the folder, got ${path} -> ${link}. Copy the file in.`,
      );
    }
    return { path, link };
  });
}
