import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from 'vitest';
import { ensureSnapshot } from '../../activities/corpus/snapshot.ts';
import { removeTree } from '../../activities/workspace/remove.ts';

export const top = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'steelyard-workspace-')));
afterAll(() => removeTree(top));

const ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'Test',
  GIT_AUTHOR_EMAIL: 'test@localhost',
  GIT_COMMITTER_NAME: 'Test',
  GIT_COMMITTER_EMAIL: 'test@localhost',
};

export const KEEP_ALL = { maxBytes: 1 << 24, redact: (bytes) => bytes };

export function sh(cwd, script) {
  return execFileSync('sh', ['-ec', script], { cwd, env: ENV, encoding: 'utf8', stdio: 'pipe' }).trim();
}

export function folderWith(files = {}) {
  const folder = fs.mkdtempSync(join(top, 'f'));
  for (const [path, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(folder, path)), { recursive: true });
    fs.writeFileSync(join(folder, path), content);
  }
  return folder;
}

export function corpusWith(files, { script = ':', setup = null } = {}) {
  const repo = folderWith(files);
  const sha = sh(
    repo,
    `git init -qb main; ${script}; git add -Af; git commit -qm one --allow-empty; git rev-parse HEAD`,
  );
  return { repo, sha, setup };
}

export function snapshotOf(home, corpus, overlay = null) {
  return ensureSnapshot(
    home,
    corpus,
    overlay && folderWith(overlay),
    async (folder, command) => void sh(folder, command),
  );
}

/** Everything in a folder, by path, read with none of the code under test. */
export function describeTree(folder, describe = exactly) {
  const rows = {};
  const walk = (path) => {
    const absolute = Buffer.concat([Buffer.from(folder), Buffer.from(path, 'latin1')]);
    const stats = fs.lstatSync(absolute, { bigint: true });
    let content = '';
    if (stats.isSymbolicLink()) content = fs.readlinkSync(absolute, 'latin1');
    if (stats.isFile()) content = createHash('md5').update(fs.readFileSync(absolute)).digest('hex');
    const row = describe(path, stats, content);
    if (row) rows[path] = row;
    if (stats.isDirectory()) for (const name of fs.readdirSync(absolute, 'latin1')) walk(`${path}/${name}`);
  };
  walk('');
  return rows;
}

function exactly(_, stats, content) {
  return `${stats.mode.toString(8)} ${stats.nlink} ${stats.size} ${stats.mtimeNs} ${content}`;
}

/** What a patch can carry. In these tests `build` and `*.log` are ignored. */
export function asGitSees(path, stats, content) {
  if (/\/\.git(\/|$)|\/build\/|\.log(\/|$)/.test(path)) return null;
  if (stats.isSymbolicLink()) return `link ${content}`;
  return stats.isFile() ? `${stats.mode & 0o100n ? 'program' : 'file'} ${content}` : null;
}

export function read(folder, path) {
  return fs.readFileSync(join(folder, path), 'utf8');
}
