/** A snapshot's ignore rules are kept apart from any tree that an agent can edit: a folder of its `.gitignore` files. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { bytesOf, joinNul, parentOf, rawOf, splitNul, under, type Raw } from './disk.ts';
import { ProgramError, git } from './programs.ts';
import { contentOf, isFile, leavesOf, type Entry } from './tree.ts';

export function isIgnoreFile(path: Raw): boolean {
  return path === '.gitignore' || path.endsWith('/.gitignore');
}

export async function writeRules(rules: string, tree: Entry): Promise<void> {
  mkdirSync(rules);
  for (const [path, entry] of await leavesOf(tree)) {
    if (!isIgnoreFile(path) || !isFile(entry.mode)) continue;
    const copy = under(rawOf(rules), path);
    mkdirSync(bytesOf(parentOf(copy)), { recursive: true });
    writeFileSync(bytesOf(copy), await contentOf(under(entry.source, path), entry));
  }
}

export async function withoutIgnored(gitDir: string, rules: string, files: Raw[]): Promise<Raw[]> {
  if (files.length === 0) return files;
  try {
    const output = await git(gitDir, ['check-ignore', '--no-index', '--stdin', '-z'], {
      cwd: rules,
      env: { GIT_WORK_TREE: rules },
      // With the prefix, a name that starts with a colon isn't read as pathspec magic.
      input: joinNul(files.map((path) => `./${path}`)),
    });
    const ignored = new Set(splitNul(output));
    return files.filter((path) => !ignored.has(`./${path}`));
  } catch (error) {
    if (error instanceof ProgramError && error.exitCode === 1) return files;
    throw error;
  }
}
