import { afterAll, beforeAll, expect, test } from 'vitest';
import { CODEX, FINISH, FIX, OUTAGE, startHome, tasksNamed, until } from '../support/campaign.ts';
import { startProvider } from '../support/provider.ts';

let home;
beforeAll(async () => void (home = await startHome()));
afterAll(() => home.close());

const GATED = `until [ -e $SHARED/go ]; do sleep 0.05; done; ${FIX}; ${FINISH}`;
const stateOf = async ({ name }) =>
  (await home.query('select state from campaigns where campaign = $1', name))[0].state;

test('Ctrl-C pauses and lets the running attempt finish', async () => {
  const campaign = home.campaign({ name: 'once', agent: GATED, samples: 2 });
  const run = home.spawn(['run', campaign.file, '--yes']);
  await until(() => campaign.launches().length === 1);
  run.kill('SIGINT');
  await until(async () => (await stateOf(campaign)) === 'paused');
  campaign.touch('go');
  expect((await run).exitCode).toBe(3);
  expect(await home.status(campaign)).toMatchObject({ state: 'paused', solved: 1, pending: 3 });
  expect((await home.steelyard(['resume', campaign.name])).exitCode).toBe(0);
  expect(campaign.launches()).toEqual(['t a', 't b', 't b', 't a']);
});

test('a second Ctrl-C cancels, keeping the usage', async () => {
  const campaign = home.campaign({
    name: 'twice',
    agent: `${FINISH}; touch $SHARED/spent; sleep 100`,
    retries: 0,
  });
  const run = home.spawn(['run', campaign.file, '--yes']);
  await until(() => campaign.has('spent'));
  run.kill('SIGINT');
  await until(async () => (await stateOf(campaign)) === 'paused');
  run.kill('SIGINT');
  expect((await run).exitCode).toBe(3);
  expect(await home.tries(campaign)).toMatchObject([
    { outcome: 'pending', reason: 'cancelled', total_tokens: 120 },
  ]);
  expect((await home.attempts(campaign)).map(({ outcome, reason }) => [outcome, reason])).toEqual([
    ['pending', 'cancelled'],
    ['pending', 'cancelled by the user'],
  ]);
  expect(home.strays()).toEqual([]);
});

test('Temporal signals and updates pause, resume and change a campaign', async () => {
  const campaign = home.campaign({ name: 'steered', agent: GATED, samples: 3 });
  const temporal = (words) => home.shell(`temporal workflow ${words} --workflow-id steered`);
  await home.run(campaign, '--detach');
  await until(() => campaign.launches().length === 1);
  expect((await temporal(`update execute --name set --input '{"concurrency": 2}'`)).exitCode).toBe(0);
  await until(() => campaign.launches().length === 2);
  expect((await temporal(`update execute --name set --input '{"concurrency": 0}'`)).exitCode).not.toBe(0);
  await temporal(`signal --name set --input '"nonsense"'`);
  await temporal('signal --name pause');
  await until(async () => (await stateOf(campaign)) === 'paused');
  campaign.touch('go');
  expect((await home.steelyard(['wait', 'steered'])).exitCode).toBe(3);
  expect(campaign.launches()).toHaveLength(2);
  await temporal('signal --name resume');
  expect((await temporal('result')).stdout).toContain('"solved":6');
  expect(campaign.launches()).toHaveLength(6);
});

test.each([
  ['ours', (name) => home.steelyard(['cancel', name])],
  [
    'temporal',
    (name) =>
      home.shell(
        `temporal workflow cancel --workflow-id ${name}; temporal workflow result --workflow-id ${name}`,
      ),
  ],
])('cancel from the CLI (%s) stops the agent', async (name, cancel) => {
  const campaign = home.campaign({ name, agent: GATED, retries: 0 });
  await home.run(campaign, '--detach');
  await until(() => campaign.launches().length === 1);
  await cancel(name);
  expect(await home.status(campaign)).toMatchObject({ state: 'cancelled', running: 0, pending: 2 });
  expect(home.strays()).toEqual([]);
  campaign.touch('go');
  expect((await home.steelyard(['resume', name])).exitCode).toBe(0);
});

test('money never runs out between the halves of a pair, and a raised budget goes on', async () => {
  const campaign = home.campaign({
    name: 'pairs',
    samples: 5,
    concurrency: 4,
    budget: { tokens: 700, per_attempt: { tokens: 150 } },
  });
  const { exitCode, stderr } = await home.run(campaign);
  expect([exitCode, stderr]).toEqual([3, expect.stringContaining('--budget-tokens')]);
  expect(await home.status(campaign)).toMatchObject({
    state: 'halted',
    solved: 4,
    pending: 6,
    spent_tokens: 480,
  });
  expect((await home.steelyard(['resume', 'pairs', '--budget-usd', '5'])).exitCode).toBe(2);
  expect((await home.steelyard(['resume', 'pairs', '--budget-tokens', '1260'])).exitCode).toBe(0);
});

test('a further try reserves again, or stays pending', async () => {
  const agent = `if [ $ARM = a ]; then ${OUTAGE}; fi; ${FIX}; ${FINISH}`;
  const campaign = home.campaign({
    name: 'further',
    agent,
    budget: { tokens: 300, per_attempt: { tokens: 150 } },
  });
  expect((await home.run(campaign)).exitCode).toBe(3);
  expect(await home.outcomes(campaign)).toEqual({ a: 'pending', b: 'solved' });
  expect(campaign.launches()).toEqual(['t a', 't b']);
});

test('at concurrency 16, agents that would spend for ever keep to the budget', async () => {
  const usage = {
    input_tokens: 9000,
    cached_input_tokens: 0,
    cache_write_tokens: 0,
    output_tokens: 1000,
    reasoning_tokens: 0,
  };
  const provider = await startProvider({ endless: true, usage });
  try {
    const campaign = home.campaign({
      name: 'endless',
      engines: { codex: { ...CODEX, base_url: provider.url } },
      arms: { a: {} },
      prices: { [CODEX.model]: { input: 100, output: 100 } },
      budget: { usd: 40, per_attempt: { usd: 2.5 } },
      tasks: tasksNamed(['t']),
      samples: 40,
      concurrency: 16,
    });
    expect((await home.run(campaign)).exitCode).toBe(3);
    // Each response costs a dollar, so a try ends with the third: the one in flight at its cap.
    const tries = await home.tries(campaign);
    expect(tries.map((row) => [row.outcome, row.stopped_by, Math.round(row.cost_usd)])).toEqual(
      Array(16).fill(['failed', 'tokens', 3]),
    );
    expect(provider.requests).toHaveLength(48);
    expect((await home.status(campaign)).spent_usd).toBeCloseTo(48);
    const rest = (await home.attempts(campaign)).filter(({ tries: count }) => count === 0);
    expect(rest.map(({ outcome, reason }) => [outcome, reason])).toEqual(
      Array(24).fill(['pending', expect.stringContaining('budget')]),
    );
  } finally {
    await provider.close();
  }
});

test('no try starts once the budget is spent, and `run` puts the file’s budget in force', async () => {
  const campaign = home.campaign({
    name: 'overrun',
    arms: { a: {}, b: {}, c: {} },
    budget: { tokens: 90, per_attempt: { tokens: 30 } },
  });
  expect((await home.run(campaign)).exitCode).toBe(3);
  await home.steelyard(['set', 'overrun', '--budget-tokens', '9000']);
  expect((await home.run(campaign)).exitCode).toBe(3);
  expect(campaign.launches()).toHaveLength(1);
});

test('a campaign runs although its paused rehearsal has its workflow id', async () => {
  const campaign = home.campaign({
    name: 'shared-id',
    tasks: tasksNamed(['t'], { script: [{ shell: 'sleep 1' }] }),
    samples: 2,
  });
  const input = JSON.stringify({ file: campaign.file, rehearse: true });
  await home.shell(
    `temporal workflow signal-with-start --type campaign --task-queue steelyard --workflow-id shared-id --input '${input}' --signal-name pause`,
  );
  await until(
    async () =>
      (await home.query(`select from campaigns where campaign = 'shared-id.rehearsal' and state = 'paused'`))
        .length,
  );
  expect((await home.run(campaign)).exitCode).toBe(0);
});
