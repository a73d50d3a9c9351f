import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { SetupError } from '../../campaign/errors.ts';
import { pause, splitNul, textOf, under, type Raw } from './disk.ts';
import { fetchCommit, shown } from './fetch.ts';
import { isTrackable, type Tracked } from './objects.ts';
import { git } from './programs.ts';

/** The files of a commit and, as plain files, those of its submodules. */
export interface Listing {
  files: Tracked[];
  /** Submodules that a recursive clone leaves empty too. */
  emptyFolders: Raw[];
  objectFolders: string[];
}

const SUBMODULE = 0o160000;

export async function listCommit(home: string, repo: string, sha: string): Promise<Listing> {
  const listing: Listing = { files: [], emptyFolders: [], objectFolders: [] };
  await add('', [repo], sha);
  return listing;

  async function add(prefix: Raw, sources: string[], commit: string): Promise<void> {
    const { source, cache } = await fetchFromAny(home, sources, commit);
    listing.objectFolders.push(join(cache, 'objects'));
    const files = await listFiles(cache, commit, source);
    const gitmodules = files.find((file) => file.path === '.gitmodules');
    const urls =
      gitmodules && files.some((file) => file.mode === SUBMODULE) && (await urlsIn(cache, gitmodules.oid));
    for (const file of files) {
      const path = under(prefix, file.path);
      const url = urls && urls.get(file.path);
      if (file.mode !== SUBMODULE) listing.files.push({ ...file, path });
      else if (url) await add(path, await sourcesOf(source, textOf(file.path), url), file.oid);
      else listing.emptyFolders.push(path);
    }
  }
}

/** A SHA names the same files wherever it is found. */
async function fetchFromAny(
  home: string,
  sources: string[],
  sha: string,
): Promise<{ source: string; cache: string }> {
  const source = sources[0]!;
  try {
    return { source, cache: await fetchCommit(home, source, sha) };
  } catch (error) {
    if (error instanceof SetupError && sources.length > 1) return fetchFromAny(home, sources.slice(1), sha);
    throw error;
  }
}

async function listFiles(cache: string, sha: string, repo: string): Promise<Tracked[]> {
  const files: Tracked[] = [];
  for (const line of splitNul(await git(cache, ['ls-tree', '-r', '-l', '-z', sha], { cwd: cache }))) {
    const [, mode, oid, size, path] = /^(\d+) \w+ (\w+) +(\S+)\t(.*)$/s.exec(line)!;
    if (!isTrackable(path!)) {
      throw new SetupError(
        `Commit ${sha} has a path that git won't check out: ${shown(textOf(path!))}. Pin another.`,
      );
    }
    if (size === 'BAD') {
      throw new SetupError(
        `${shown(repo)} lacks files of commit ${sha}, as a partial clone does. Set \`repo\` to its remote's URL.`,
      );
    }
    files.push({ path: path!, mode: parseInt(mode!, 8), oid: oid!, size: Number(size), mtimeUs: 0 });
    await pause();
  }
  return files;
}

/** By the submodule's path. */
async function urlsIn(cache: string, oid: string): Promise<Map<Raw, string>> {
  const lines = splitNul(
    await git(cache, ['config', '--no-includes', '--blob', oid, '--list', '-z'], { cwd: cache }),
  );
  const settings = new Map(lines.map((line) => line.split('\n', 2) as [Raw, Raw]));
  const urls = new Map<Raw, string>();
  for (const [key, path] of settings) {
    const section = /^(submodule\..*)\.path$/.exec(key)?.[1];
    const url = section && settings.get(`${section}.url`);
    if (url && settings.get(`${section}.update`) !== 'none') urls.set(path, textOf(url));
  }
  return urls;
}

/** Where a submodule's commit may be, nearest first. */
async function sourcesOf(parent: string, path: string, url: string): Promise<string[]> {
  const isRelative = /^\.\.?\//.test(url);
  if (!isLocal(parent) && !isRelative && isLocal(url)) {
    throw new SetupError(
      `The submodule ${shown(path)} of ${shown(parent)} names ${shown(url)}, a folder on this host, which a remote ` +
        'repository may not read. If you trust it, clone it with its submodules and set `repo` to the clone.',
    );
  }
  const declared = isRelative ? resolveUrl(parent, url) : url;
  if (!isAbsolute(parent)) return [declared];
  const checkedOut = existsSync(join(parent, path, '.git')) ? [join(parent, path)] : [];
  const origin = isRelative && (await originOf(parent));
  return [...checkedOut, declared, ...(origin ? [resolveUrl(origin, url)] : [])];
}

function isLocal(url: string): boolean {
  return /^file:/i.test(url) || !/^[^/]+:/.test(url);
}

async function originOf(repo: string): Promise<string> {
  const gitDir = existsSync(join(repo, '.git')) ? join(repo, '.git') : repo;
  return (await git(gitDir, ['config', '--default=', 'remote.origin.url'], { cwd: '/' })).toString().trim();
}

/** As git does: each `../` drops one part of the parent's URL, which may be of the form `host:path`. */
export function resolveUrl(parent: string, relative: string): string {
  let url = parent.replace(/\/*$/, '/');
  const [, steps, rest] = /^((?:\.\.?\/)*)(.*)$/s.exec(relative)!;
  for (const step of steps!.split('/')) if (step === '..') url = url.replace(/[^/:]+\/$/, '');
  return url + rest;
}
