/** Digests of what a campaign depends on and couldn't copy. */
import { createHash } from 'node:crypto';
import { createReadStream, readdirSync, statSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { digestOf } from '../host/files.ts';
import { onPath } from '../host/programs.ts';

export type Fingerprints = Record<string, string>;

/** Any write changes a file's ctime, so a 100 MB program is hashed once and not around every try. */
const known = new Map<string, { stamp: string; digest: Promise<string> }>();

/** A subject is an absolute path, or a name on PATH. */
export async function fingerprintsOf(subjects: string[]): Promise<Fingerprints> {
  const digests = subjects.map(
    async (subject) => [subject, await digestAt(isAbsolute(subject) ? subject : onPath(subject))] as const,
  );
  return Object.fromEntries(await Promise.all(digests));
}

export function drifted(before: Fingerprints, after: Fingerprints): string[] {
  return Object.keys(after).filter((subject) => before[subject] !== after[subject]);
}

async function digestAt(path: string | null, follow = true): Promise<string> {
  const stats = path === null ? undefined : statSync(path, { bigint: true, throwIfNoEntry: false });
  if (path === null || !stats) return 'missing';
  if (stats.isDirectory() && follow) {
    const lines = [];
    for (const entry of readdirSync(path, { withFileTypes: true })) {
      lines.push(`${entry.name}\0${await digestAt(join(path, entry.name), entry.isDirectory())}`);
    }
    return digestOf(lines.sort().join('\0'));
  }
  if (!stats.isFile()) return 'not a file';
  const stamp = `${stats.ino} ${stats.size} ${stats.ctimeNs}`;
  if (known.get(path)?.stamp !== stamp) {
    const hash = createHash('sha256');
    known.set(path, {
      stamp,
      digest: pipeline(createReadStream(path), hash).then(
        () => hash.digest('hex'),
        () => 'unreadable',
      ),
    });
  }
  return known.get(path)!.digest;
}
