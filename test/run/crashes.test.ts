import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { runChaos } from '../../bench/chaos-run.ts';
import { CODEX, FINISH, FIX, startHome, until } from '../support/campaign.ts';
import { makeHome } from '../support/home.ts';
import { startProvider } from '../support/provider.ts';

let home;
beforeAll(async () => void (home = await startHome()));
afterAll(() => home.close());

const runnerOf = () => home.processes().find(({ command }) => command.includes('runner.cjs'));

test('agents keep their limits and finish while the CLI and every service are dead', async () => {
  const arms = { a: { env: { DO: 'until [ -e $SHARED/go ]; do sleep 0.05; done' } } };
  const quick = home.campaign({ name: 'orphan', arms, samples: 2, concurrency: 2 });
  const slow = home.campaign({
    name: 'overdue',
    arms: { a: { env: { DO: 'sleep 600' } } },
    limits: { time: '8s' },
  });
  const first = home.spawn(['run', quick.file, '--yes']);
  await until(() => quick.launches().length === 2);
  const second = home.spawn(['run', slow.file, '--yes']);
  await until(() => slow.launches().length === 1);
  for (const command of [first, second]) command.kill('SIGKILL');
  for (const service of ['worker', 'temporal', 'postgres']) home.kill(service);
  quick.touch('go');
  await until(() => home.strays().length === 0);

  for (const { name } of [quick, slow]) expect((await home.steelyard(['wait', name])).exitCode).toBe(0);
  expect(await home.tries(quick)).toMatchObject([
    { outcome: 'solved', total_tokens: 120 },
    { outcome: 'solved', total_tokens: 120 },
  ]);
  expect(await home.tries(slow)).toMatchObject([{ outcome: 'failed', stopped_by: 'time' }]);
  expect([quick.launches().length, slow.launches().length]).toEqual([2, 1]);
});

test.for([{}, 'none'])(
  'a killed runner gives an error that keeps its usage, and leaves nothing (sandbox %j)',
  async (sandbox) => {
    const provider = await startProvider();
    const name = `killed-${typeof sandbox}`;
    const moves = [
      { shell: `test -e half || ${FIX}; touch half; setsid sleep 4321 > /dev/null 2>&1 &` },
      { answer: 'done' },
    ];
    provider.set(({ conversation }) => ({ moves, ...(conversation === 1 && { fault: 'hang', after: 1 }) }));
    const campaign = home.campaign({
      name,
      sandbox,
      engines: { codex: { ...CODEX, base_url: provider.url } },
      arms: { a: {} },
    });
    const running = home.run(campaign);
    await provider.until((requests) => requests.some(({ outcome }) => outcome === 'hang'));
    process.kill(runnerOf().pid, 'SIGKILL');
    expect((await running.finally(provider.close)).exitCode).toBe(0);
    expect(await home.tries(campaign)).toMatchObject([
      {
        outcome: 'error',
        input_tokens: provider.served()[0].usage.input_tokens,
        spent_tokens: null,
        charged_tokens: 1e6,
      },
      { outcome: 'solved' },
    ]);
    expect(home.processes().filter(({ command }) => /codex|sleep 4321/.test(command))).toEqual([]);
    expect(readdirSync(join(home.path, 'tries'))).toEqual([]);
  },
);

test('a campaign goes on when its terminal closes', async () => {
  const own = makeHome();
  const campaign = home.campaign({ name: 'hangup', arms: { a: { env: { DO: 'sleep 1' } } }, samples: 3 });
  try {
    const run = own.spawn(['run', campaign.file, '--yes']);
    await until(() => campaign.launches().length === 1);
    run.kill('SIGHUP');
    await until(() => campaign.launches().length === 3);
    expect((await own.steelyard(['wait', 'hangup'])).exitCode).toBe(0);
    expect(own.processes()).toEqual([]);
  } finally {
    await own.close();
  }
});

test('a worker on another ledger leaves an unrecorded try alone', async () => {
  const other = makeHome();
  const shared = { env: { DATABASE_URL: home.databaseUrl } };
  const campaign = home.campaign({
    name: 'elsewhere',
    arms: { a: { env: { DO: 'until [ -e $SHARED/go ]; do sleep 0.05; done' } } },
  });
  try {
    await other.steelyard(['run', campaign.file, '--yes', '--detach'], shared);
    await until(() => campaign.launches().length === 1);
    await other.steelyard(['down']);
    campaign.touch('go');
    await until(() => other.processes().length === 0);
    expect((await other.steelyard(['run', campaign.file, '--rehearse'])).exitCode).toBe(0);
    expect((await other.steelyard(['wait', 'elsewhere'], shared)).exitCode).toBe(0);
    expect([await home.outcomes(campaign), campaign.launches()]).toEqual([{ a: 'solved' }, ['t a']]);
  } finally {
    await other.close();
  }
});

test('a long Retry-After holds back the whole campaign', async () => {
  const provider = await startProvider({ fault: '429', retryAfterS: 3600 });
  const campaign = home.campaign({
    name: 'held',
    engines: { codex: { ...CODEX, base_url: provider.url } },
    samples: 3,
  });
  await home.run(campaign, '--detach');
  await until(async () => (await home.steelyard(['status', 'held'])).stdout.includes('Backing off'));
  const [{ seconds }] = await home.query(
    `select extract(epoch from not_before - now()) as seconds from ledger.campaigns where name = 'held'`,
  );
  await home.steelyard(['cancel', 'held']).finally(provider.close);
  expect(seconds).toBeGreaterThan(3400);
  expect(await home.tries(campaign)).toMatchObject([{ outcome: 'error', charged_tokens: 0 }]);
});

test.runIf(process.getuid() === 0)('a full disk pauses the campaign and loses nothing', async () => {
  const base = makeHome();
  mkdirSync(base.path, { mode: 0o700 });
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=256m,mode=700', 'tmpfs', base.path]);
  const small = await startHome({ home: base, env: { DATABASE_URL: home.databaseUrl } });
  try {
    const campaign = home.campaign({
      name: 'full',
      agent: `${FIX}; ${FINISH}; touch $SHARED/began; until [ -e $SHARED/go ]; do sleep 0.05; done`,
    });
    const running = small.run(campaign);
    await until(() => campaign.has('began'));
    spawnSync('dd', ['if=/dev/zero', `of=${base.path}/filler`, 'bs=1M', 'count=300']);
    await until(() => small.strays().every(({ command }) => !command.includes('bwrap')));
    rmSync(join(base.path, 'filler'));
    campaign.touch('go');
    expect((await running).stderr).toContain('paused: the disk is full');
    expect((await small.steelyard(['resume', 'full'])).exitCode).toBe(0);
    expect((await home.tries(campaign)).map((row) => [row.outcome, row.total_tokens])).toEqual([
      ['error', 120],
      ['solved', 120],
      ['solved', 120],
    ]);
  } finally {
    await small.steelyard(['down']);
    execFileSync('umount', ['-l', base.path]);
    await small.close();
  }
});

test('chaos: no launch is repeated or lost', { timeout: 400_000 }, async () => {
  const result = await runChaos({ kills: 9, seed: 1, attempts: 8 });
  expect(result).toMatchObject({
    repeated: 0,
    lost: 0,
    strays: 0,
    unsolved: 0,
    ledger_tokens: result.served_tokens,
  });
  expect(result.kills).toBeGreaterThanOrEqual(9);
});
