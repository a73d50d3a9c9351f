import { expect, test } from 'vitest';
import { summarize } from '../../analysis/summary.ts';
import { attempt, resultsOf, runs } from './results.ts';

test("bazel-mcp's shell and MCP totals give its published reductions", () => {
  const { metrics } = summarize(
    resultsOf([
      attempt({ input_tokens: 2_421_278, cached_input_tokens: 1_964_800, output_tokens: 23_115 }),
      attempt({ arm: 'mcp', input_tokens: 1_521_001, cached_input_tokens: 1_263_616, output_tokens: 21_869 }),
    ]),
  ).comparisons[0];
  const names = ['total_tokens', 'uncached_input_tokens', 'weighted_0_tokens', 'weighted_25_tokens'];
  expect(names.map((name) => metrics[name].reduction_percent.toFixed(2))).toEqual([
    '36.88',
    '43.62',
    '41.77',
    '38.69',
  ]);
});

test("with two tasks, bazel-mcp's bootstrap interval is the two tasks' own figures", () => {
  const attempts = [...runs('shell', { a: [10_000], b: [10_000] }), ...runs('mcp', { a: [6046], b: [6653] })];
  const { ci_bootstrap: ci } = summarize(resultsOf(attempts)).comparisons[0].metrics.total_tokens;
  expect(ci.map((end) => end.toFixed(2))).toEqual(['33.47', '39.54']);
});

test("rea's catalog loads give its paired deltas", () => {
  const attempts = [
    ...runs('none', { load: [11_112, 11_118, 11_118] }),
    ...runs('selected', { load: [11_115, 11_121, 11_115] }),
  ];
  expect(summarize(resultsOf(attempts)).comparisons[0].metrics.input_tokens).toMatchObject({
    pairs: 3,
    delta: { median: 3, min: -3, max: 3 },
  });
});

test("ScalaSemantic's sample runs give its mean, median, variance and saving", () => {
  const attempts = [
    ...runs('without', { usages: [5260, 5460, 5190] }),
    ...runs('with', { usages: [1330, 1380, 1330] }),
  ];
  const { arms, comparisons } = summarize(resultsOf(attempts, {}, { paired: false, frozen: null }));
  const { mean, median, population_variance: variance } = arms[1].tasks[0].metrics.total_tokens;
  const figures = [mean, median, variance, comparisons[0].metrics.total_tokens.reduction_percent];
  expect(figures.map((figure) => figure.toFixed(1))).toEqual(['1346.7', '1330.0', '555.6', '74.6']);
});
