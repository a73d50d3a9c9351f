import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { reportSchema } from '../../analysis/report-schema.ts';
import { summarize } from '../../analysis/summary.ts';
import { OUTCOMES } from '../../campaign/outcome.ts';
import { attempt, generated, random, resultsOf, runs, SHA } from './results.ts';

const study = (ratios: Record<string, number>, seed = 1) =>
  generated(random(seed), { tasks: 4, samples: 5, ratios });
const changed = (attempts, change) => attempts.map((one) => ({ ...one, ...change(one) }));
const only = (attempts, spec = {}, row = {}) => summarize(resultsOf(attempts, spec, row)).comparisons[0];

describe('the verdict', () => {
  test('says how much, and what is known about the solve rate', () => {
    const attempts = [...runs('shell', { a: [100, 100, 100, 100] }), ...runs('mcp', { a: [55, 60, 65, 60] })];
    expect(summarize(resultsOf(attempts)).verdict).toBe(
      'Cheaper: mcp used 40.0% fewer total tokens than shell (95% interval: 33.1% to 46.2% fewer) ' +
        'and solved 4 of 4 against 4 of 4, which leaves room for a drop of 49.0 points in solve rate.',
    );
  });

  test.each([
    [1.6, 'dearer'],
    [1, 'undecided'],
  ])('at a true ratio of %d is %s', (mcp, result) => {
    expect(only(study({ shell: 1, mcp })).verdict.result).toBe(result);
  });

  test.each([
    ['on every task', () => true, () => false],
    ['on one task', ({ task }) => task === 'task-1' || task === 'task-2', () => false],
    ['where the baseline fails too', ({ sample }) => sample > 2, ({ sample }) => sample > 2],
  ])('never favours an arm that gives up %s', (_, quits, baselineFails) => {
    const attempts = changed(study({ shell: 1, mcp: 1 }), (one) =>
      one.arm === 'shell'
        ? baselineFails(one) && { outcome: 'failed' }
        : quits(one) && { outcome: 'failed', input_tokens: 900, cached_input_tokens: 0 },
    );
    const { verdict } = only(attempts);
    expect(verdict.ci[0]).toBeGreaterThan(0);
    expect(verdict).toMatchObject({ result: 'undecided', sentence: expect.stringContaining('giving up') });
  });

  test('a small real saving does not excuse giving up on the dearest task, in the verdict or at a gate', () => {
    const sizes = (each, last) => ({
      a: [each, each + 9, each - 9],
      b: [each, each + 7, each - 5],
      c: [each, each + 3, each - 8],
      d: [last, last + 1, last + 2],
    });
    const attempts = [
      ...runs('shell', sizes(50_000, 1e6)),
      ...runs('mcp', sizes(48_500, 1500), (task) => ({ outcome: task === 'd' ? 'failed' : 'solved' })),
    ];
    const report = summarize(resultsOf(attempts, { gates: { total_tokens: { min_reduction_percent: 25 } } }));
    expect(report.verdict).toMatch(/^Undecided.*giving up \(where both solved, it used 3.0% fewer\)/);
    expect(report.gates).toMatchObject([{ passed: false }]);
  });

  test('imported rows of an early stop keep its interval', () => {
    const attempts = changed(
      study({ shell: 1, mcp: 0.5 }),
      ({ sample }) => sample > 3 && { outcome: 'skipped' },
    );
    const [own, imported] = [
      resultsOf(attempts, { stop_early: true }),
      resultsOf(attempts, {}, { frozen: null }),
    ].map((one) => summarize(one));
    expect(imported.sequential.looks).not.toEqual([]);
    expect(imported.comparisons[0].verdict).toEqual(own.comparisons[0].verdict);
  });

  test('is not cheaper where the bill went up, or where much usage is unknown', () => {
    const cheap = study({ shell: 1, mcp: 0.5 });
    const billed = changed(cheap, (one) => one.arm === 'mcp' && { cost_usd: one.cost_usd * 5 });
    expect(only(billed).verdict.sentence).toMatch(/^Undecided.*in dollars it cost [\d.]+% more\.$/);
    cheap[1].input_tokens = null;
    expect(only(cheap).verdict.sentence).toMatch(/^Cheaper.*1 of 20 pairs left out/);
    const killed = changed(cheap, (one) => one.arm === 'mcp' && one.sample < 3 && { input_tokens: null });
    expect(only(killed).verdict.sentence).toMatch(/^Undecided.*8 of 20 pairs left out.*unknown usage/);
  });

  test('is corrected for several arms, even when only one is shown', () => {
    const results = resultsOf(study({ shell: 1, a: 0.8, b: 0.8, c: 0.8 }));
    const [first] = summarize(results).comparisons;
    expect(first.verdict.ci[0]).toBeLessThan(first.metrics.total_tokens.ci[0] - 1);
    expect(summarize(results, { arm: 'a' }).comparisons).toEqual([first]);
  });
});

test('any two arms can be compared, and an unknown one is refused', () => {
  const results = resultsOf(study({ shell: 1, json: 0.8, toon: 0.6 }));
  expect(summarize(results, { baseline: 'json', arm: 'toon' }).comparisons).toMatchObject([
    { baseline: 'json', arm: 'toon', pairs: 20 },
  ]);
  expect(() => summarize(results, { arm: 'yaml' })).toThrow(
    'no arm named "yaml". Its arms are: shell, json, toon.',
  );
  expect(() => summarize(results, { arm: 'shell' })).toThrow('is the baseline too');
});

test('failures stay in the sums, and the rest is left out with its reason', () => {
  const outcomes = ['solved', 'failed', 'error', 'invalid', 'skipped'] as const;
  const attempts = [
    ...runs('shell', { a: [100, 100, 100, 100, 100] }),
    ...runs('mcp', { a: [50, 30, 1, 1, 1] }, (_, sample) => ({
      outcome: outcomes[sample - 1],
      stopped_by: sample === 2 ? 'time' : null,
      reason: sample === 3 ? "ENOENT: open '/home/me/app/x.js' for https://example.com/a/b" : null,
    })),
  ];
  const { comparisons, arms, left_out: leftOut } = summarize(resultsOf(attempts));
  expect(comparisons[0]).toMatchObject({
    pairs: 2,
    attempted_pairs: 4,
    left_out: [
      { reason: 'mcp error', count: 1 },
      { reason: 'mcp invalid', count: 1 },
    ],
    solve_rate: { delta_points: -50 },
    metrics: {
      total_tokens: { reduction_percent: 60, per_solve_reduction_percent: expect.closeTo(20) },
      concordant_total_tokens: { reduction_percent: 50, pairs: 1 },
    },
  });
  expect(arms[1]).toMatchObject({
    limit_stops: { time: 1 },
    metrics: { total_tokens: { per_solve: 80, variance: 200 } },
  });
  expect(leftOut[0]).toMatchObject({
    reason: "ENOENT: open '<path>' for https://example.com/a/b",
    attempts: [{ task: 'a', sample: 3 }],
  });
});

test('no data gives no solve rate and no saving, and a total with an unknown part is unknown', () => {
  const report = summarize(
    resultsOf([attempt({ outcome: 'pending' }), attempt({ arm: 'mcp', outcome: 'pending' })]),
  );
  expect(report.verdict).toBe(
    'Undecided: there are no total tokens to compare for mcp and shell; 1 of 1 pair left out.',
  );
  expect(report.arms.map((arm) => arm.solve_rate_percent)).toEqual([null, null]);
  expect(report.comparisons[0].metrics.total_tokens).toMatchObject({
    baseline: null,
    reduction_percent: null,
  });
  const { arms } = summarize(resultsOf([...runs('shell', { a: [7] }), attempt({ sample: 2 })]));
  expect(arms[0].metrics.total_tokens).toMatchObject({ runs: 1, mean: 7, sum: null, per_solve: null });
});

test('order effects split the pairs by which arm ran first', () => {
  const attempts = [
    ...runs('shell', { a: [100, 100] }, (_, sample) => ({ position: sample })),
    ...runs('mcp', { a: [50, 90] }, (_, sample) => ({ position: 3 - sample })),
  ];
  expect(only(attempts).order).toMatchObject({
    baseline_first: { pairs: 1, arm: 50 },
    arm_first: { pairs: 1, arm: 90 },
  });
});

describe('models', () => {
  const swapped = changed(
    study({ shell: 1, mcp: 0.7 }),
    (one) => one.sample > 3 && (one.arm === 'mcp' || one.sample > 4) && { model: 'gpt-y' },
  );

  test('a pair that two models answered is left out, and each change is told', () => {
    const { comparisons, notes } = summarize(resultsOf(swapped));
    expect(comparisons[0]).toMatchObject({
      pairs: 16,
      left_out: [{ reason: 'different models answered', count: 4 }],
    });
    expect(comparisons[0].notes[0]).toContain('The answering model changed');
    expect(notes).toEqual(['On codex, gpt-x was asked for and gpt-y answered.']);
  });

  test('arms that ask for different models are paired', () => {
    const results = resultsOf(swapped);
    results.campaign.frozen.arms[1].engines = { codex: { model: 'gpt-y', effort: null, settings: {} } };
    expect(summarize(results).comparisons[0].pairs).toBe(20);
  });
});

test('engines are kept apart, and estimates from usage', () => {
  const estimate = (_task, _sample, tokens) => ({
    engine: 'offline',
    input_tokens: null,
    context_tokens: tokens,
  });
  const attempts = [
    ...study({ shell: 1, mcp: 0.7 }),
    ...runs('shell', { a: [80, 80] }, estimate),
    ...runs('mcp', { a: [20, 20] }, estimate),
  ];
  const engines = [
    { name: 'codex', kind: 'codex', model: 'gpt-x' },
    { name: 'offline', kind: 'script', tokenizer: 'chars' },
  ];
  const {
    comparisons: [paid, offline],
    notes,
  } = summarize(resultsOf(attempts, { engines } as never));
  expect([paid.pairs, paid.metrics.context_tokens.baseline, offline.metrics.total_tokens.baseline]).toEqual([
    20,
    null,
    null,
  ]);
  expect(offline.verdict.sentence).toMatch(/^Cheaper: mcp used 75.0% fewer estimated context tokens/);
  expect(notes).toEqual([
    expect.stringContaining('95% holds for all comparisons together'),
    'Tokens on offline are estimates from scripts, not provider usage.',
  ]);
});

test("pins name no local path and no login, and the CLI's gap is told", () => {
  const repos = ['/home/me/app', 'https://me:secret@example.com/app.git', 'git@example.com:me/app.git'];
  const tasks = repos.map((repo) => ({ corpus: { repo, sha: SHA } }));
  const attempts = changed(
    study({ shell: 1 }),
    (one) => one.sample === 1 && { cli_total_tokens: one.cli_total_tokens - 5 },
  );
  const { pins, arms } = summarize(resultsOf(attempts, { tasks } as never));
  expect(pins.corpora.map(({ repo }) => repo)).toEqual([
    null,
    'https://example.com/app.git',
    'example.com:me/app.git',
  ]);
  expect(arms[0].cli_gap).toEqual({ attempts: 4, tokens: 20 });
});

test('any rows give a report that fits its schema, whatever their order', () => {
  const amount = fc.option(fc.nat(1000), { freq: 8 });
  const row = fc.record({
    engine: fc.constantFrom('codex', '__proto__'),
    task: fc.constantFrom('a', 'constructor'),
    arm: fc.constantFrom('shell', 'mcp', 'toString'),
    sample: fc.integer({ min: 1, max: 4 }),
    outcome: fc.constantFrom('solved', 'solved', 'solved', 'failed', ...OUTCOMES),
    input_tokens: amount,
    output_tokens: amount,
    agent_ms: amount,
    cost_usd: amount.map((value) => value && value / 997),
  });
  const rows = fc.uniqueArray(row, {
    minLength: 1,
    maxLength: 40,
    size: 'max',
    selector: (one) => `${[one.engine, one.task, one.arm, one.sample]}`,
  });
  fc.assert(
    fc.property(rows, fc.boolean(), (fields, paired) => {
      const results = resultsOf(fields.map(attempt), {}, { paired, frozen: null });
      const report = summarize(results);
      reportSchema.parse(report);
      expect(summarize({ ...results, attempts: results.attempts.toReversed() })).toEqual(report);
    }),
    { seed: 6, numRuns: 60 },
  );
});
