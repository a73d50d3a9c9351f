import { expect, test } from 'vitest';
import { samplesNeeded } from '../../analysis/power.ts';
import { look, lookRounds } from '../../analysis/sequential.ts';
import { summarize } from '../../analysis/summary.ts';
import { generated, random, resultsOf, runs } from './results.ts';

const rowsOf = (ratios, pairSd = 0.1) => generated(random(3), { tasks: 4, samples: 10, ratios, pairSd });
const campaign = (attempts, gates = {}) => resultsOf(attempts, { stop_early: true, gates });
const stopOf = (results) =>
  lookRounds(results.campaign.frozen)
    .map((round) => look(results, round))
    .find(Boolean);

test.each([
  [4, 10, [2, 3, 4, 5, 7]],
  [1, 10, [5, 7]],
  [20, 2, [1]],
  [20, 1, []],
])('%d tasks by %d samples are looked at after rounds %j', (tasks, samples, rounds) => {
  const { frozen } = campaign(
    generated(random(1), { tasks, samples, ratios: { shell: 1, mcp: 1 } }),
  ).campaign;
  expect(lookRounds(frozen)).toEqual(rounds);
  expect(lookRounds({ ...frozen, stop_early: false })).toEqual([]);
});

test.each([
  [0.5, 'is cheaper (benefit)'],
  [2, 'is dearer (harm)'],
])('a ratio of %d stops at the first look', (mcp, finding) => {
  expect(stopOf(campaign(rowsOf({ shell: 1, mcp })))).toEqual({
    round: 2,
    reason: `after 2 of 10 rounds, mcp against shell on codex ${finding}`,
  });
});

test('no difference stops for futility, and an arm that gives up for harm', () => {
  const shell = rowsOf({ shell: 1 });
  const twin = (change) => campaign([...shell, ...shell.map((one) => ({ ...one, arm: 'mcp', ...change }))]);
  expect(stopOf(twin({})).reason).toContain('futility');
  expect(stopOf(twin({ outcome: 'failed', input_tokens: 10 })).reason).toContain('solves less (harm)');
});

test('only complete rounds count, and only at planned looks', () => {
  const attempts = rowsOf({ shell: 1, mcp: 0.5 });
  const broken = (sample: number) =>
    campaign(
      attempts.map((one) =>
        one.sample === sample && one.task === 'task-2' ? { ...one, outcome: 'error' } : one,
      ),
    );
  expect(look(broken(1), 2)).toBeNull();
  expect(look(broken(3), 2)).not.toBeNull();
  expect(look(campaign(attempts), 6)).toBeNull();
});

test('one open comparison or gate keeps the campaign going', () => {
  expect(look(campaign(rowsOf({ shell: 1, mcp: 0.5, other: 0.95 })), 2)).toBeNull();
  const attempts = rowsOf({ shell: 1, mcp: 0.5 });
  const gated = (gates) => stopOf(campaign(attempts, gates))?.reason;
  expect(gated({ total_tokens: { min_reduction_percent: 50 } })).toBeUndefined();
  expect(gated({ total_tokens: { min_reduction_percent: 25 } })).toContain('benefit');
  expect(gated({ total_tokens: { min_reduction_percent: 75 } })).toContain('cannot pass its gates');
  expect(gated({ solve_rate: { max_drop_points: 5 } })).toBeUndefined();
});

test('intervals are wider under stop_early, even where it never stopped', () => {
  const attempts = rowsOf({ shell: 1, mcp: 0.9 }, 0.5);
  const [early, fixed] = [campaign(attempts), resultsOf(attempts)].map((results) => summarize(results));
  expect(early.sequential).toEqual({
    looks: [2, 3, 4, 5, 7],
    level_percent: expect.closeTo(98.6, 1),
    stopped: null,
  });
  const low = (report) => report.comparisons[0].metrics.total_tokens.ci[0];
  expect(low(early)).toBeLessThan(low(fixed) - 2);
});

test('a pilot gives the samples and dollars for a saving', () => {
  const pilot = resultsOf(
    generated(random(4), { tasks: 4, samples: 200, ratios: { shell: 1, mcp: 1 }, pairSd: 0.5 }),
  );
  const [needed] = samplesNeeded(pilot, { savingPercent: 20, tasks: 4 });
  // (1.96 + 0.84)^2 * 0.5^2 / log(0.8)^2 is 39 pairs, and a few more for t and for unequal tasks.
  expect(needed.samples).toBeGreaterThanOrEqual(10);
  expect(needed.samples).toBeLessThanOrEqual(13);
  expect(needed.attempts).toBe(8 * needed.samples);
  const meanCost = pilot.attempts.reduce((all, one) => all + one.cost_usd, 0) / pilot.attempts.length;
  expect(needed.usd).toBeCloseTo(needed.attempts * meanCost);
  expect(() => samplesNeeded(pilot, { savingPercent: 100, tasks: 4 })).toThrow('got 100');
});

test('a pilot too small for an interval gives no plan', () => {
  const pilot = resultsOf([...runs('shell', { a: [9] }), ...runs('mcp', { a: [5] })]);
  expect(samplesNeeded(pilot, { savingPercent: 20, tasks: 4 })).toMatchObject([{ samples: null, usd: null }]);
});
