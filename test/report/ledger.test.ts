import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { reportSchema } from '../../analysis/report-schema.ts';
import { summarize } from '../../analysis/summary.ts';
import { openLedger, rows, transaction, type Ledger } from '../../db/ledger.ts';
import { readResults } from '../../db/results.ts';
import { withServices } from '../../worker/services.ts';
import { generated, random, resultsOf } from '../analysis/results.ts';
import { makeHome } from '../support/home.ts';
import { store } from './store.ts';

const home = makeHome();
let ledger: Ledger;

const clean = generated(random(1), { tasks: 3, samples: 4, ratios: { shell: 1, mcp: 0.6 } });
const messy = (() => {
  const { uniform } = random(2);
  const pick = (...choices) => choices[Math.floor(uniform() * choices.length)];
  const attempts = ['codex', 'claude'].flatMap((engine) =>
    generated(random(3), { tasks: 4, samples: 8, ratios: { shell: 1, mcp: 0.6, other: 1 } }).map((one) => ({
      ...one,
      engine,
      outcome: pick(
        'solved',
        'solved',
        'solved',
        'failed',
        'unassessed',
        pick('error', 'invalid', 'pending', 'skipped'),
      ),
      model: pick('gpt-x', 'gpt-x', 'gpt-x', 'gpt-y', null),
      output_tokens: uniform() < 0.1 ? null : one.output_tokens,
    })),
  );
  const results = resultsOf(
    attempts.filter((_, i) => i % 17 !== 3),
    {},
    { name: 'messy' },
  );
  results.campaign.frozen.arms[2].engines = { claude: { model: 'gpt-y', effort: null, settings: {} } };
  return results;
})();

beforeAll(async () => {
  vi.stubEnv('STEELYARD_HOME', home.path);
  vi.stubEnv('DATABASE_URL', undefined);
  ledger = await openLedger(
    await withServices(['postgres'], async ({ databaseUrl }) => databaseUrl, { keep: true }),
  );
  const gates = { total_tokens: { min_reduction_percent: 90 } };
  for (const results of [
    messy,
    resultsOf(clean),
    resultsOf(clean, { gates }, { name: 'gated' }),
    resultsOf(clean.with(0, { ...clean[0], outcome: 'error' }), { gates }, { name: 'broken' }),
    resultsOf(clean, {}, { name: 'free.rehearsal', kind: 'rehearsal' }),
    resultsOf(clean, {}, { name: 'unpaired', kind: 'imported', frozen: null, paired: false }),
  ]) {
    await store(ledger, results);
  }
});

afterAll(async () => {
  await ledger?.end();
  await home.close();
});

test('the ledger gives the report that its rows gave in memory', async () => {
  const stored = await readResults(ledger, 'messy');
  expect(summarize(stored)).toEqual(summarize({ ...messy, spend: stored.spend }));
  const unknown = messy.attempts.filter((one) => one.output_tokens === null).length;
  expect(stored.spend).toMatchObject({ tries: messy.attempts.length, tokens: null, unknown_tries: unknown });
});

test('the pairs view agrees with the report, for the reader', async () => {
  const pairs = await transaction(ledger, async (sql) => {
    await sql.query('set local role steelyard_reader');
    return rows<Record<string, never>>(sql, "select * from pairs where campaign in ('messy', 'unpaired')");
  });
  expect(
    pairs.every((pair) => pair.campaign === 'messy' && (pair.valid || pair.delta_input_tokens === null)),
  ).toBe(true);
  const { comparisons } = summarize(messy);
  expect(comparisons).toHaveLength(4);
  for (const { engine, arm, metrics, left_out: leftOut, ...counts } of comparisons) {
    const own = pairs.filter(
      (pair) => pair.engine === engine && pair.arm === arm && pair.reason !== 'skipped',
    );
    expect([own.length, own.filter((pair) => pair.valid).length]).toEqual([
      counts.attempted_pairs,
      counts.pairs,
    ]);
    for (const { reason, count } of leftOut)
      expect(own.filter((pair) => pair.reason === reason)).toHaveLength(count);
    for (const name of ['total_tokens', 'uncached_input_tokens', 'cost_usd', 'agent_ms']) {
      const known = own.filter((pair) => pair[`delta_${name}`] !== null);
      const sum = (side: string) => known.reduce((all, pair) => all + pair[`${side}_${name}`], 0);
      expect(sum('baseline')).toBeCloseTo(metrics[name].baseline);
      expect(sum('delta')).toBeCloseTo(metrics[name].arm - metrics[name].baseline);
    }
  }
});

test("spend counts every try, and an arm's tools come from its receipts", async () => {
  await store(ledger, resultsOf(clean, {}, { name: 'retried' }));
  const before = await readResults(ledger, 'retried');
  const mcp =
    "from ledger.attempts a join ledger.campaigns c on c.id = a.campaign_id where c.name = 'retried' and arm = 'mcp'";
  await ledger.query(
    `insert into ledger.tries (attempt_id, number, spent_tokens, spent_usd) select a.id, 2, 10, 1 ${mcp}`,
  );
  const catalog = { build: { tools: 3, bytes: 2048, offered: { tools: 1, bytes: 512 } } };
  for (const receipt of [
    ['inputs', { tools: ['shell', 'build.run'] }],
    ['catalog', catalog],
  ]) {
    await ledger.query(`insert into ledger.receipts select try_id, 0, $1, $2 ${mcp}`, receipt);
  }
  const report = summarize(await readResults(ledger, 'retried'));
  expect(report.spend).toMatchObject({
    tries: 36,
    tokens: before.spend.tokens + 120,
    usd: expect.closeTo(before.spend.usd + 12),
  });
  expect(report.comparisons).toEqual(summarize(before).comparisons);
  const { stdout } = await home.steelyard(['report', 'retried']);
  expect(stdout).toContain('seen with shell, build.run');
  expect(stdout).toContain('catalog of build: 3 tools in 2,048 bytes; offered 1 tool in 512 bytes');
});

test.each([
  ['trim', 0],
  ['unpaired', 0],
  ['gated', 1],
  ['broken', 3],
])('the report of %s exits with %d', async (name, code) => {
  const { exitCode, stdout } = await home.steelyard(['report', name, '--format', 'json']);
  expect([exitCode, reportSchema.parse(JSON.parse(stdout)).campaign]).toEqual([code, name]);
});

test('an unknown name lists the names there are', async () => {
  const { exitCode, stderr } = await home.steelyard(['report', 'free']);
  expect(exitCode).toBe(2);
  expect(stderr).toMatch(/No campaign is named "free".*free\.rehearsal/);
  expect(stderr).toContain('trim');
});

test('a written report passes --check until it is edited', async () => {
  const file = join(home.folder, 'RESULT.md');
  expect(await home.steelyard(['report', 'trim', '--output', file])).toMatchObject({
    exitCode: 0,
    stdout: '',
  });
  expect((await home.steelyard(['report', 'trim', '--check', file])).exitCode).toBe(0);
  writeFileSync(file, readFileSync(file, 'utf8').replace(/used [\d.]+%/, 'used 99.9%'));
  const { exitCode, stdout } = await home.steelyard(['report', 'trim', '--check', file]);
  expect([exitCode, stdout]).toEqual([
    1,
    expect.stringMatching(/^saved \*\*Cheaper: mcp used 99\.9%.*\nnow {3}\*\*Cheaper/),
  ]);
  expect((await home.steelyard(['report', 'trim', '--check', `${file}.gone`])).exitCode).toBe(2);
});

test('the HTML page has the verdict', async () => {
  const { exitCode, stdout } = await home.steelyard(['report', 'trim', '--format', 'html']);
  expect([exitCode, stdout]).toEqual([
    0,
    expect.stringMatching(/^<!doctype html>.*fewer total tokens than shell/is),
  ]);
});
