import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { FINISH, FIX, OUTAGE, say, startHome, tasksNamed, until } from '../support/campaign.ts';
import { makeHome } from '../support/home.ts';

let home;
beforeAll(async () => void (home = await startHome()));
afterAll(() => home.close());

test('the demo rehearses through the real Codex CLI, leaves nothing running, and answers the SQL cookbook', async () => {
  const fresh = makeHome();
  try {
    const { exitCode, stdout, stderr } = await fresh.steelyard(['demo']);
    expect(exitCode, stderr).toBe(0);
    expect(stdout).toMatch(/^REHEARSAL/);
    expect(stdout).toContain('mcp against shell on codex, 4 pairs');
    expect(fresh.processes()).toEqual([]);
    expect(readdirSync(join(fresh.path, 'tries'))).toEqual([]);
    expect(await fresh.sql('select distinct campaign, outcome from attempts')).toEqual([
      { campaign: 'demo.rehearsal', outcome: 'solved' },
    ]);
    const cookbook = readFileSync(join(import.meta.dirname, '../../docs/sql.md'), 'utf8').matchAll(
      /```sql\n(.*?)```/gs,
    );
    const answers = await Promise.all([...cookbook].map(([, query]) => fresh.sql(query)));
    expect(answers.map((rows) => rows.length)).toEqual([
      2,
      2,
      1,
      2,
      expect.toSatisfy((count) => count > 8),
      1,
      5,
    ]);
    expect((await fresh.steelyard(['clean'])).exitCode).toBe(0);
    expect(readdirSync(fresh.path)).not.toContain('slots');
  } finally {
    await fresh.close();
  }
});

test('the Temporal CLI starts and queries a campaign, and psql reads it', async () => {
  const campaign = home.campaign({ name: 'trim', samples: 2 });
  const started = await home.shell(
    `temporal workflow start --type campaign --task-queue steelyard --workflow-id trim --input '{"file": "${campaign.file}"}'`,
  );
  expect(started.exitCode, started.stderr).toBe(0);
  await home.shell('temporal workflow result --workflow-id trim');
  const { stdout } = await home.shell(
    'temporal workflow query --workflow-id trim --type progress --output json',
  );
  expect(JSON.parse(stdout).queryResult[0]).toMatchObject({
    state: 'finished',
    solved: 4,
    pending: 0,
    spent_tokens: 480,
  });
  const read = await home.shell(
    `psql "$DATABASE_URL" -Atc "select arm, avg(total_tokens)::int from attempts where campaign = 'trim' group by arm order by arm"`,
  );
  expect(read.stdout).toBe('a|120\nb|120');
  expect(campaign.launches()).toEqual(['t a', 't b', 't b', 't a']);
});

test.each([
  ['a command', () => '{"file": "/x.yaml", "run": "id"}', 'Unrecognized key'],
  ['a relative path', () => '{"file": "campaign.yaml"}', 'absolute path'],
  ['an unknown name', () => '{"name": "nothing"}', 'No campaign is named'],
  [
    'a file that an agent can write',
    (campaign) => JSON.stringify({ file: join(campaign.shared, 'launches') }),
    'where an agent can write',
  ],
])('a workflow given %s fails with the reason', async (_what, inputOf, message) => {
  const campaign = home.campaign({ name: `bad${message.length}` });
  await home.run(campaign, '--name', `${campaign.name}-stored`);
  const { exitCode, stdout } = await home.shell(
    `temporal workflow execute --type campaign --task-queue steelyard --workflow-id ${campaign.name} --input '${inputOf(campaign)}'`,
  );
  expect(exitCode).not.toBe(0);
  expect(stdout).toContain(message);
  expect(
    (await home.shell(`temporal workflow query --workflow-id ${campaign.name} --type progress`)).stdout,
  ).toContain(message);
});

test('a paid run needs --yes, and a sound task', async () => {
  const campaign = home.campaign({ name: 'asks' });
  const unasked = await home.steelyard(['run', campaign.file]);
  expect([unasked.exitCode, unasked.stderr]).toEqual([2, expect.stringContaining('--yes')]);
  campaign.write({ tasks: tasksNamed(['t'], { verify: { run: 'true' } }) });
  const unsound = await home.run(campaign);
  expect([unsound.exitCode, unsound.stderr]).toEqual([1, expect.stringContaining('passes untouched')]);
  expect(campaign.launches()).toEqual([]);
  expect(await home.attempts(campaign)).toEqual([]);
});

test('a rehearsal never launches a command engine, and is stored apart', async () => {
  const campaign = home.campaign({ name: 'free', tasks: tasksNamed(['t'], { script: [{ shell: FIX }] }) });
  expect((await home.steelyard(['run', campaign.file, '--rehearse'])).exitCode).toBe(0);
  expect(campaign.launches()).toEqual([]);
  expect(await home.outcomes({ name: 'free.rehearsal' })).toEqual({ a: 'solved', b: 'solved' });
  expect(await home.attempts(campaign)).toEqual([]);

  campaign.write({ tasks: tasksNamed(['t']) });
  expect((await home.run(campaign, '--rehearse', '--fresh')).stderr).toContain(
    '2 attempts failed: the verifier exited with 1',
  );
  await home.run(campaign);
  expect([(await home.run(campaign, '--fresh')).exitCode, campaign.launches().length]).toEqual([2, 2]);
});

test('after an outage, resume runs only the unscored attempts, also without Temporal’s store', async () => {
  const agent = `if [ $TASK = two -a $ARM = b -a ! -e $SHARED/over ]; then ${OUTAGE}; fi; ${FIX}; ${FINISH}`;
  const campaign = home.campaign({ name: 'outage', agent, retries: 1, tasks: tasksNamed(['one', 'two']) });
  const first = await home.run(campaign);
  expect([first.exitCode, first.stderr]).toEqual([
    3,
    expect.stringContaining('1 attempt error: the provider was unavailable'),
  ]);
  expect(campaign.launches().sort()).toEqual(['one a', 'one b', 'two a', 'two b', 'two b']);
  expect(first.stderr).toContain('charged (2 tries of unknown spend)');
  expect((await home.run(campaign)).exitCode).toBe(3);

  await home.steelyard(['down']);
  const services = join(home.path, 'services');
  const store = readdirSync(services, { recursive: true }).filter((name) =>
    /temporal.*\.(db|sqlite)/.test(name),
  );
  expect(store).not.toEqual([]);
  for (const name of store) rmSync(join(services, name));
  await home.restart();
  campaign.touch('over');
  expect((await home.steelyard(['resume', 'outage'])).exitCode).toBe(0);
  expect(campaign.launches().slice(5)).toEqual(['two b']);
  const tries = (await home.tries(campaign)).filter(({ task, arm }) => task === 'two' && arm === 'b');
  expect(tries.map((row) => [row.outcome, row.total_tokens, row.charged_tokens])).toEqual([
    ['error', null, 1e6],
    ['error', null, 1e6],
    ['solved', 120, 120],
  ]);
});

test('starting twice at once, or again, launches each attempt once; changed inputs are refused', async () => {
  const files = { 'hidden/check.sh': 'grep -q fixed state.txt' };
  const tasks = tasksNamed(['t', 'u', 'v'], { verify: { files: './hidden', run: 'sh check.sh' } });
  const campaign = home.campaign({ name: 'twice', files, tasks, concurrency: 2 });
  const other = `temporal workflow execute --type campaign --task-queue steelyard --input '{"file": "${campaign.file}"}'`;
  const runs = await Promise.all([home.run(campaign), home.run(campaign), home.shell(other)]);
  expect([...runs, await home.run(campaign)].map(({ exitCode }) => exitCode)).toEqual([0, 0, 0, 0]);
  expect(campaign.launches().sort()).toEqual(['t a', 't b', 'u a', 'u b', 'v a', 'v b']);

  writeFileSync(join(campaign.folder, 'hidden/check.sh'), 'false');
  const changed = await home.run(campaign);
  expect([changed.exitCode, changed.stderr]).toEqual([2, expect.stringContaining('check.sh')]);
});

test('invalid attempts and more samples are run on request, and the report says so', async () => {
  const agent = `${FIX}; if [ $ARM = a -o -e $SHARED/mended ]; then ${FINISH}; else ${say({ type: 'turn.completed' })}; fi`;
  const campaign = home.campaign({ name: 'request', agent });
  expect((await home.run(campaign)).exitCode).toBe(3);
  campaign.touch('mended');
  expect((await home.steelyard(['resume', 'request'])).exitCode).toBe(3);
  expect(await home.outcomes(campaign)).toEqual({ a: 'solved', b: 'invalid' });
  const { exitCode, stdout } = await home.steelyard(['resume', 'request', '--invalid', '--samples', '2']);
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/exploratory/i);
  expect(campaign.launches()).toEqual(['t a', 't b', 't b', 't b', 't a']);
});

test('a run of errors, or an agent that cannot start, halts the campaign', async () => {
  const crashing = home.campaign({ name: 'crashing', agent: 'exit 1', samples: 20 });
  expect((await home.run(crashing)).stderr).toContain('10 tries in a row');
  expect(crashing.launches()).toHaveLength(10);
  const missing = home.campaign({ name: 'missing', agent: 'sh ./no-such-agent.sh', samples: 20 });
  const { exitCode, stdout, stderr } = await home.run(missing);
  expect([exitCode, stderr]).toEqual([3, expect.stringContaining("halted: the agent didn't start")]);
  expect(stdout).not.toMatch(/\d%/);
  expect(missing.launches()).toHaveLength(1);
});

test('check finds unsound tasks and servers, launches nothing, and remembers what passed', async () => {
  const patch = (to) => `--- a/state.txt\n+++ b/state.txt\n@@ -1 +1 @@\n-broken\n+${to}\n`;
  const campaign = home.campaign({
    name: 'checked',
    files: { 'right.patch': patch('fixed'), 'wrong.patch': patch('worse') },
  });
  const task = (run, solution) => ({ prompt: 'Fix it.', verify: { run }, solution });
  const count = `echo >> ${campaign.shared}/verified`;
  campaign.write({
    arms: { a: {}, b: { mcp: { dead: { command: 'false' } } } },
    tasks: {
      sound: task(`${count}; grep -q fixed state.txt`, './right.patch'),
      trivial: task('true'),
      unsolved: task('grep -q fixed state.txt', './wrong.patch'),
      flaky: task(`cd ${campaign.shared}; rm flip || { touch flip; false; }`),
      absent: task('no-such-runner'),
      littering: { ...task('touch cache; false'), allow: ['state.txt'] },
      clashing: { prompt: 'Which?', answer: { includes: ['a b'], excludes: ['b'] } },
    },
  });
  const { exitCode, stdout } = await home.steelyard(['check', campaign.file]);
  expect(exitCode).toBe(1);
  for (const line of [
    /ok +task sound$/m,
    /FAILED +task trivial: it passes untouched,/,
    /FAILED +task unsolved: it fails with its solution:/,
    /FAILED +task flaky: .*1 of 3 runs/,
    /FAILED +task absent: the verifier can't start/,
    /FAILED +task littering: .*not allowed: cache/,
    /FAILED +task clashing: no answer can pass/,
    /FAILED +servers of arm b: MCP server dead/,
  ]) {
    expect(stdout).toMatch(line);
  }
  rmSync(join(campaign.shared, 'verified'));
  expect((await home.steelyard(['check', campaign.file])).stdout).toContain('task sound (unchanged');
  expect([campaign.has('verified'), campaign.launches()]).toEqual([false, []]);
});

test('a verifier that cannot start is an error, and is run again for nothing', async () => {
  const campaign = home.campaign({
    name: 'unverified',
    agent: `rm -f $SHARED/verify; ${FIX}; ${FINISH}`,
    arms: { a: {} },
  });
  const mend = () =>
    writeFileSync(join(campaign.shared, 'verify'), '#!/bin/sh\ngrep -q fixed state.txt', { mode: 0o755 });
  campaign.write({ tasks: tasksNamed(['t'], { verify: { run: `${campaign.shared}/verify` } }) });
  mend();
  expect((await home.run(campaign)).exitCode).toBe(3);
  expect(await home.attempts(campaign)).toMatchObject([{ outcome: 'error', total_tokens: null }]);
  expect(await home.tries(campaign)).toMatchObject([{ outcome: 'error', total_tokens: 120 }]);
  mend();
  expect((await home.steelyard(['resume', campaign.name])).exitCode).toBe(0);
  expect(await home.attempts(campaign)).toMatchObject([{ outcome: 'solved', tries: 1 }]);
  expect(campaign.launches()).toHaveLength(1);
});

test('regrade keeps both verdicts, and refuses a changed prompt', async () => {
  const campaign = home.campaign({ name: 'regraded', agent: `echo fixed $ARM > state.txt; ${FINISH}` });
  await home.run(campaign);
  campaign.write({ tasks: tasksNamed(['t'], { prompt: 'other' }) });
  expect((await home.steelyard(['regrade', campaign.name])).stderr).toContain('prompt');
  campaign.write({ tasks: tasksNamed(['t'], { verify: { run: 'grep -q "fixed a" state.txt' } }) });
  expect((await home.steelyard(['regrade', campaign.name])).stderr).toContain('1 outcome changed');
  expect(await home.outcomes(campaign)).toEqual({ a: 'solved', b: 'failed' });
  expect(
    await home.query(
      `select grading, outcome from verdicts where campaign = 'regraded' and arm = 'b' order by grading`,
    ),
  ).toEqual([
    { grading: 1, outcome: 'solved' },
    { grading: 2, outcome: 'failed' },
  ]);
  expect(campaign.launches()).toHaveLength(2);
});

test('show prints the evidence as text, and delete removes it', async () => {
  const item = {
    id: '1',
    type: 'command_execution',
    command: 'ls',
    aggregated_output: '\u001b[2Jnul\u0000',
    exit_code: 0,
    status: 'completed',
  };
  const campaign = home.campaign({
    name: 'shown',
    agent: `${FIX}; echo junk; ${say({ type: 'item.completed', item })}; ${FINISH}`,
  });
  await home.run(campaign);
  expect((await home.steelyard(['show', 'shown'])).stderr).toContain('--task t --arm b --sample 1');
  const { stdout } = await home.steelyard(['show', 'shown', '--arm', 'a']);
  for (const part of [
    'solved',
    '1. $ ls',
    '\\u001b[2Jnul',
    '+fixed',
    'total_tokens',
    'note (',
    '"profile_removed":true',
  ])
    expect(stdout).toContain(part);
  expect((await home.steelyard(['show', 'shown', '--arm', 'a', '--artifact', 'transcript'])).stdout).toMatch(
    /^junk\n/,
  );
  expect((await home.steelyard(['delete', 'shown'])).exitCode).toBe(2);
  expect((await home.steelyard(['delete', 'shown', '--yes'])).exitCode).toBe(0);
  expect(await home.tries(campaign)).toEqual([]);
});

test('sql gives numbers as numbers, and only reads the views', async () => {
  expect(
    await home.sql('select 1::bigint as n, avg(x), avg(x + 1), null as none from generate_series(1, 2) x'),
  ).toEqual([{ n: 1, avg: 1.5, avg_3: 2.5, none: null }]);
  for (const query of [
    'select * from ledger.campaigns',
    'delete from campaigns',
    'commit; reset role; select 1',
    'create table t ()',
  ]) {
    expect((await home.steelyard(['sql', query])).exitCode, query).toBe(2);
  }
});

test('stop_early ends a campaign with a clear saving, and skips the rest', async () => {
  const tokens = '$(( (BASE + $(wc -l < $SHARED/launches) * 37 % 200) ))';
  const agent = `${FIX}; echo '{"type":"turn.completed","usage":{"input_tokens":'${tokens}',"output_tokens":20}}'`;
  const arms = { a: { env: { BASE: 2000 } }, b: { env: { BASE: 1000 } } };
  const campaign = home.campaign({
    name: 'early',
    agent,
    arms,
    samples: 10,
    concurrency: 2,
    stop_early: true,
    tasks: tasksNamed(['p', 'q', 'r', 's']),
  });
  expect((await home.run(campaign)).exitCode).toBe(0);
  const { solved, skipped } = await until(() => home.status(campaign));
  expect(solved % 8).toBe(0);
  expect([solved <= 40, solved + skipped, campaign.launches().length]).toEqual([true, 80, solved]);
});
