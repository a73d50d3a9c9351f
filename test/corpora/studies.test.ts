import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { PACKAGE_ROOT } from '../../activities/host/home.ts';
import { networkEnv } from '../../activities/host/site.ts';
import { makeHome } from '../support/home.ts';

const home = makeHome();
const corpora = join(home.folder, 'corpora');

beforeAll(async () => {
  cpSync(join(PACKAGE_ROOT, 'corpora'), corpora, { recursive: true });
  symlinkSync(join(PACKAGE_ROOT, 'node_modules'), join(home.folder, 'node_modules'));
  // The overlays need nothing of Abseil but its rule that ignores `build`.
  const repo = join(home.folder, 'repo');
  mkdirSync(repo);
  writeFileSync(join(repo, '.gitignore'), 'build\n');
  const git = execa({ cwd: repo, env: { GIT_CONFIG_GLOBAL: '/dev/null' } });
  await git`git init -q`;
  await git`git add .`;
  await git`git -c user.name=test -c user.email=test@localhost commit -qm start`;
  const { stdout: sha } = await git`git rev-parse HEAD`;
  writeFileSync(join(corpora, 'abseil/corpus.yaml'), JSON.stringify({ repo, sha }));
  await steelyard('up');
});
afterAll(home.close);

async function steelyard(line, exitCodes = [0]) {
  const { exitCode, stdout, stderr } = await home.steelyard(line.split(' '), {
    cwd: corpora,
    env: networkEnv(),
  });
  expect(exitCodes, stdout + stderr).toContain(exitCode);
  return stdout;
}

async function solved(campaign, count) {
  const rows = await home.sql(`select * from attempts where campaign = '${campaign}'`);
  expect(rows.map(({ outcome, reason }) => reason ?? outcome)).toEqual(Array(count).fill('solved'));
  return (cell) => rows.find((row) => Object.entries(cell).every(([key, value]) => row[key] === value));
}

test.each([
  'demo/campaign.yaml',
  'abseil/coding.yaml',
  'abseil/offline.yaml',
  'questions/campaign.yaml',
  'catalog/campaign.yaml',
])('%s passes check', async (file) => {
  await steelyard(`check ${file}`);
});

test("the coding study's selections have the sizes that its README gives", async () => {
  const readme = readFileSync(join(corpora, 'abseil/README.md'), 'utf8');
  const selections = [...readme.matchAll(/\| (\d+) +\| `(--name .+?)`/g)];
  expect(selections.map(([, size]) => Number(size))).toEqual([8, 40, 20, 6, 20]);
  for (const [, size, options] of selections) {
    expect(await steelyard(`plan abseil/coding.yaml ${options}`)).toContain(`${size} attempts`);
  }
});

test('every arm of the coding study sees the failing run, keeps to its tools and solves', async () => {
  await steelyard('run abseil/coding.yaml --rehearse --name coding --tasks noisy --samples 1');
  const attempt = await solved('coding.rehearsal', 5);
  expect(attempt({ arm: 'loaded' }).mcp_output_bytes).toBe(0);
  expect(attempt({ arm: 'toon' }).mcp_output_bytes).toBeLessThan(
    attempt({ arm: 'shell' }).command_output_bytes / 50,
  );
});

test('every offline scenario shows its cause to every arm', async () => {
  await steelyard('run abseil/offline.yaml --name offline --engines warm --samples 1', [0, 1]);
  const attempt = await solved('offline', 18);
  const [shell, mcp] = ['shell', 'mcp'].map((arm) => attempt({ arm, task: 'compile-failure' }));
  expect(mcp.context_tokens).toBeLessThan(shell.context_tokens / 4);
  expect(mcp.total_tokens).toBeNull();
});

test('the questions are answered offline and on all three engines', async () => {
  await steelyard('run questions/campaign.yaml --name sizes --engines offline --samples 1');
  await solved('sizes', 16);
  const options = '--engines codex,claude,gemini --tasks rename --arms symbols --samples 1';
  await steelyard(`run questions/campaign.yaml --rehearse --name asked ${options}`);
  await solved('asked.rehearsal', 3);
});

test('a loaded catalog costs more than its subset, and more than a deferred one', async () => {
  await steelyard('run catalog/campaign.yaml --rehearse --name catalog --samples 1');
  const attempt = await solved('catalog.rehearsal', 6);
  const added = (engine, arm) =>
    attempt({ engine, arm }).input_tokens - attempt({ engine, arm: 'none' }).input_tokens;
  expect(added('loaded', 'subset')).toBeGreaterThan(50);
  expect(added('loaded', 'all')).toBeGreaterThan(added('loaded', 'subset') * 2);
  expect(added('loaded', 'all')).toBeGreaterThan(added('deferred', 'all') * 2);
});
