import { expect, test } from 'vitest';
import { summarize } from '../../analysis/summary.ts';
import { gatesSchema } from '../../campaign/gates.ts';
import { resultsOf, runs } from './results.ts';

const timed = (times: number[]) => (_: string, sample: number) => ({ agent_ms: times[sample - 1] });
const attempts = [
  ...runs('shell', { a: [100, 100, 100, 100] }, timed([100, 100, 100, 100])),
  ...runs('mcp', { a: [85, 90, 95, 90] }, timed([101, 102, 104, 900])),
];
const judge = (gates, rows = attempts) =>
  summarize(resultsOf(rows, { gates: gatesSchema.parse(gates) })).gates;

test.each([
  [{ total_tokens: { min_reduction_percent: 10 } }, true],
  [{ total_tokens: { min_reduction_percent: 10.01 } }, false],
  [{ total_tokens: { min_lower_bound_percent: 3 } }, true],
  [{ total_tokens: { min_lower_bound_percent: 4 } }, false],
  [{ agent_ms: { max_overhead_percent: 2 } }, true],
  [{ agent_ms: { max_overhead_percent: 1.9 } }, false],
  [{ solve_rate: { min_percent: 100 } }, true],
  [{ solve_rate: { max_drop_points: 0 } }, true],
])('%j passes: %s', (gates, passed) => {
  expect(judge(gates)).toMatchObject([{ passed, missing: null }]);
});

test('a failed attempt counts against the solve rate', () => {
  const rows = attempts.with(7, { ...attempts[7], outcome: 'failed' });
  expect(judge({ solve_rate: { min_percent: 80, max_drop_points: 25 } }, rows)).toMatchObject([
    { value: 75, passed: false },
    { value: 25, passed: true },
  ]);
});

test.each([
  [
    'nothing was measured',
    { solve_rate: { min_percent: 0 } },
    attempts.map((one) => ({ ...one, outcome: 'unassessed' })),
  ],
  ['unknown in 4 pairs', { cost_usd: { min_reduction_percent: -100 } }, attempts],
  [
    '1 pair left out',
    { total_tokens: { min_reduction_percent: 0 } },
    attempts.with(0, { ...attempts[0], outcome: 'error' }),
  ],
  [
    'too little data for an interval',
    { total_tokens: { min_lower_bound_percent: 0 } },
    [attempts[0], attempts[4]],
  ],
  [
    'there is no other arm to compare with',
    { total_tokens: { min_reduction_percent: 0 } },
    attempts.slice(0, 4),
  ],
  [
    'the campaign has no such comparison',
    { arms: ['toon'], total_tokens: { min_reduction_percent: 0 } },
    attempts,
  ],
])('missing data fails a gate: %s', (missing, gates, rows) => {
  expect(judge(gates, rows)).toMatchObject([{ passed: false, missing }]);
});

test('a lone arm can be gated on its solve rate', () => {
  expect(judge({ solve_rate: { min_percent: 90 } }, attempts.slice(0, 4))).toMatchObject([{ passed: true }]);
});

test('one arm can be gated against two baselines, whichever comparison is shown', () => {
  const gates = { baselines: ['shell', 'guided'], total_tokens: { min_reduction_percent: 5 } };
  const results = resultsOf([...attempts, ...runs('guided', { a: [91, 92, 93, 90] })], { gates });
  const report = summarize(results);
  expect(report.gates).toMatchObject([
    { baseline: 'shell', arm: 'mcp', passed: true },
    { baseline: 'guided', arm: 'mcp', passed: false },
  ]);
  expect(report.comparisons).toHaveLength(3);
  expect(summarize(results, { arm: 'guided' }).gates).toEqual(report.gates);
});

test.each([
  [{ tokens: {} }, /Expected one of arms, baselines, engines, solve_rate, total_tokens, .*, got tokens$/],
  [{ total_tokens: { min: 1 } }, /^Expected one of min_reduction_percent, min_lower_bound_percent, got min$/],
  [{ solve_rate: {} }, /^Expected at least one of min_percent, max_drop_points$/],
])('%j is refused', (gates, message) => {
  expect(gatesSchema.safeParse(gates).error.issues).toMatchObject([
    { message: expect.stringMatching(message) },
  ]);
});
