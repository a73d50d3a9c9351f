import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import {
  findWorkspace,
  leaseWorkspace,
  releaseWorkspacesExcept,
  withCleanTree,
} from '../../activities/workspace/slots.ts';
import { KEEP_ALL, corpusWith, describeTree, folderWith, read, sh, snapshotOf } from './support.ts';

const corpus = corpusWith({ a: 'a\n', 'src/b': 'b\n' });

async function start() {
  const home = folderWith();
  const snapshot = await snapshotOf(home, corpus);
  return { home, snapshot, lease: (holder) => leaseWorkspace(home, snapshot, holder) };
}

test('a lease is found again, restored when taken again, and ends once', async () => {
  const { home, snapshot, lease } = await start();
  const [first, again] = await Promise.all([lease('one'), lease('one')]);
  expect(again.folder).toBe(first.folder);
  sh(first.folder, 'echo edit > a');
  expect((await (await findWorkspace(home, snapshot, 'one')).capture(KEEP_ALL)).paths).toEqual(['a']);
  expect(read((await lease('one')).folder, 'a')).toBe('a\n');
  await first.release();
  expect(await findWorkspace(home, snapshot, 'one')).toBeNull();

  const second = await lease('two');
  sh(second.folder, 'echo two > a');
  await first.release();
  await expect(first.capture(KEEP_ALL)).rejects.toThrow(/released/);
  expect(read(first.folder, 'a')).toBe('two\n');
});

test('nobody shares a slot, and a verifier never gets an agent’s', async () => {
  const { home, snapshot, lease } = await start();
  const workspaces = await Promise.all(['1', '2', '3'].map(lease));
  await workspaces[0].release();
  const trees = await withCleanTree(home, snapshot, (one) =>
    withCleanTree(home, snapshot, async (two) => [one, two]),
  );
  expect(new Set([...workspaces.map(({ folder }) => folder), ...trees]).size).toBe(5);
});

test('only what changed is restored, and git need not read it again', async () => {
  const { lease } = await start();
  const { folder, release } = await lease('one');
  const untouched = () => fs.statSync(join(folder, 'src/b'), { bigint: true }).ctimeNs;
  const before = untouched();
  sh(folder, 'echo edit > a; git commit -qam edit');
  await release();
  expect(untouched()).toBe(before);
  // Unlike `git status`, it goes by the index's stat data alone.
  expect(sh(folder, 'git diff-files --name-only')).toBe('');
  expect(sh((await lease('two')).folder, 'echo z > a; git status --porcelain')).toBe('M a');
});

test('an edit in the same instant as the lease is seen', async () => {
  const { lease } = await start();
  for (let round = 0; round < 40; round++) {
    const { folder } = await lease('one');
    expect(read(folder, 'a')).toBe('a\n');
    fs.writeFileSync(join(folder, 'a'), 'z\n');
  }
});

test('ctimes are not trusted after the clock was set back', async () => {
  const { lease } = await start();
  const workspace = await lease('one');
  sh(workspace.folder, 'echo z > a; touch -t 209901010000 ../seal.json');
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() - 60_000);
  const { paths } = await workspace.capture(KEEP_ALL).finally(() => clock.mockRestore());
  expect(paths).toEqual(['a']);
});

test('the sweep keeps the named holders and young checks', async () => {
  const { home, snapshot, lease } = await start();
  const holders = ['running', 'lost', 'check-young', 'check-old'];
  const [, lost, , old] = await Promise.all(holders.map(lease));
  fs.lutimesSync(join(dirname(old.folder), 'holder'), 1, 1);
  await releaseWorkspacesExcept(home, new Set(['running']));
  const found = await Promise.all(holders.map((holder) => findWorkspace(home, snapshot, holder)));
  expect(found.map(Boolean)).toEqual([true, false, true, false]);
  expect(fs.existsSync(lost.folder)).toBe(false);
  expect(read((await lease('next')).folder, 'a')).toBe('a\n');
});

test('idle slots of other corpora are evicted, oldest first, and held ones never', async () => {
  const { home, snapshot, lease } = await start();
  const [held, ...idle] = await Promise.all(Array.from({ length: 21 }, (_, n) => lease(`try-${n}`)));
  for (const workspace of idle) await workspace.release();
  await leaseWorkspace(home, await snapshotOf(home, corpusWith({ other: '' })), 'other');
  expect(idle.map(({ folder }) => fs.existsSync(folder))).toEqual(idle.map((_, n) => n >= 4));
  expect((await findWorkspace(home, snapshot, 'try-0')).folder).toBe(held.folder);
  expect(read((await lease('back')).folder, 'a')).toBe('a\n');
});

test('processes that share a home and are killed at any point leave no trace', async () => {
  const files = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`d${n % 3}/f${n}`, `${n}\n`]));
  const [home, shared] = [folderWith(), corpusWith(files)];
  const churn = async (name, attempts, delayMs) => {
    const args = [
      '--import',
      'tsx',
      join(import.meta.dirname, 'churn.ts'),
      home,
      JSON.stringify(shared),
      name,
    ];
    const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
    const exit = once(child, 'exit');
    for await (const _ of createInterface(child.stdout)) if (attempts-- === 0) break;
    await sleep(delayMs);
    child.kill('SIGKILL');
    expect(await exit).toEqual([null, 'SIGKILL']);
  };
  for (const [attempts, delayMs] of [
    [0, 120],
    [0, 250],
    [5, 10],
    [5, 35],
  ]) {
    await Promise.all([churn('one', attempts, delayMs), churn('two', attempts, delayMs + 15)]);
  }
  const snapshot = await snapshotOf(home, shared);
  const trees = [];
  for (const holder of ['one', 'two', 'three', 'new']) {
    trees.push(describeTree((await leaseWorkspace(home, snapshot, holder)).folder));
  }
  await withCleanTree(home, snapshot, (one) =>
    withCleanTree(home, snapshot, async (two) => trees.push(describeTree(one), describeTree(two))),
  );
  for (const tree of trees) expect(tree).toEqual(trees[3]);
});
