import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { freeze } from '../../activities/freeze/freeze.ts';

export const SHA = '5650e9cf76d3be4318d5fa3af38ee483ddfd5e4a';

/** A campaign that is sound, and needs no file and no repository. */
export const BASE = {
  name: 'trim',
  corpus: { repo: 'https://example.invalid/app.git', sha: SHA },
  engines: { codex: { model: 'gpt-6.1-sol' } },
  budget: { usd: 10 },
  arms: { shell: {}, mcp: {} },
  tasks: { trim: { prompt: 'Fix it.' } },
};

export function put(root, files) {
  for (const [path, bytes] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), bytes);
  }
  return root;
}

export function folder(files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'steelyard-file-')));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  return put(root, files);
}

export function git(repo, ...args) {
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid'];
  const env = { PATH: process.env.PATH };
  return execFileSync('git', ['-C', repo, ...identity, ...args], {
    env,
    encoding: 'utf8',
    stdio: 'pipe',
  }).trim();
}

export function commit(repo, files, message = 'Change') {
  git(put(repo, files), 'init', '-b', 'main');
  git(repo, 'add', '-A');
  git(repo, 'commit', '-m', message);
  return git(repo, 'rev-parse', 'HEAD');
}

/** `campaign` is the file's bytes, or the keys to lay over `BASE`. */
export function write(campaign, root = folder()) {
  const raw = typeof campaign === 'string' || Buffer.isBuffer(campaign);
  return join(
    put(root, { 'campaign.yaml': raw ? campaign : stringify({ ...BASE, ...campaign }) }),
    'campaign.yaml',
  );
}

export async function frozenOf(campaign, selection = {}, root = folder()) {
  return (await freeze(write(campaign, root), selection)).frozen;
}

export async function refusal(campaign, selection = {}, root = folder()) {
  const error = await frozenOf(campaign, selection, root).catch((thrown) => thrown);
  if (error.name !== 'InputError') throw error instanceof Error ? error : new Error('It was accepted');
  return error.message.replaceAll(`${root}/`, '');
}

export const reader = (blobs) => async () => blobs;
export const pathsIn = (blobs, files) => JSON.parse(blobs.get(files)).map((entry) => entry.path);
