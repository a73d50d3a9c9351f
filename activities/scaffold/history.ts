/** Reads a user's repository with git's plumbing, which their settings for diffs don't change. */
import { realpathSync } from 'node:fs';
import { execa } from 'execa';
import { InputError } from '../../campaign/errors.ts';
import { MOST_FILE_BYTES } from '../../campaign/spec-limits.ts';
import { shown } from '../../campaign/spec-place.ts';

export interface Change {
  path: string;
  /** Git's mode after the commit: `000000` for a deleted file. */
  mode: string;
  blob: string;
}

/** Bytes, since a patch or a test may be in any encoding. `refusal` is the message if git fails. */
export async function git(
  repo: string,
  args: string[],
  refusal = `Could not read ${repo}.`,
): Promise<Buffer> {
  const options = {
    encoding: 'buffer',
    stripFinalNewline: false,
    maxBuffer: MOST_FILE_BYTES,
    reject: false,
  } as const;
  const result = await execa('git', ['-C', repo, ...args], options);
  if (!result.failed) return Buffer.from(result.stdout);
  const [reason] = Buffer.from(result.stderr ?? '')
    .toString()
    .split('\n');
  throw new InputError(`${refusal} (git: ${reason || result.originalMessage || result.shortMessage})`);
}

export async function gitText(repo: string, args: string[], refusal?: string): Promise<string> {
  return (await git(repo, args, refusal)).toString().trimEnd();
}

/** The root of the work tree that holds a path, or a bare repository itself. */
export async function rootOf(path: string): Promise<string> {
  const refusal = `Expected a git repository, got ${path}. Name one on this host with --repo PATH.`;
  const up = await gitText(path, ['rev-parse', '--show-cdup'], refusal);
  return realpathSync.native(`${path}/${up}`);
}

export function commitOf(repo: string, name: string): Promise<string> {
  const refusal = `Expected a commit of ${repo}, got ${shown(name)}, which names none. Commit or fetch it first.`;
  return gitText(repo, ['rev-parse', '--verify', '--end-of-options', `${name}^{commit}`], refusal);
}

export async function parentOf(repo: string, sha: string): Promise<string> {
  const [, parent, ...others] = (await gitText(repo, ['rev-list', '--parents', '-1', sha, '--'])).split(' ');
  if (others.length > 0) {
    throw new InputError(
      `Expected a commit with one parent, got the merge ${sha}. Import one of the commits that it merged.`,
    );
  }
  if (parent) return parent;
  const advice = 'Choose a later one, or in a shallow clone run `git fetch --unshallow`.';
  throw new InputError(
    `Expected a commit with a parent to start from, got the root commit ${sha}. ${advice}`,
  );
}

/** A rename counts as a deletion and an addition. */
export async function changesOf(repo: string, parent: string, sha: string): Promise<Change[]> {
  const raw = (await git(repo, ['diff-tree', '-r', '-z', '--no-renames', parent, sha])).toString();
  return [...raw.matchAll(/:\d+ (\d+) \w+ (\w+) \w\0([^\0]+)\0/g)].map(([, mode, blob, path]) => ({
    mode: mode!,
    blob: blob!,
    path: path!,
  }));
}

/** Without trailers such as Signed-off-by. */
export async function commitMessage(repo: string, sha: string): Promise<string> {
  const text = await gitText(repo, [
    'rev-list',
    '-1',
    '--encoding=UTF-8',
    '--format=%B%x00%(trailers)',
    sha,
    '--',
  ]);
  const [message = '', trailers = ''] = text.slice(text.indexOf('\n') + 1).split('\0');
  return message.replace(trailers.trim(), '').replaceAll('\r\n', '\n').trim();
}
