import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { bootstrap } from '../../analysis/bootstrap.ts';
import { alphaPerLook } from '../../analysis/boundary.ts';
import { differenceInterval, medianInterval, normalBound, rateInterval } from '../../analysis/proportions.ts';
import { summarize } from '../../analysis/summary.ts';
import { generated, random, resultsOf, runs } from './results.ts';

const SEEDED = { seed: 6, numRuns: 60 };
type Tasks = Record<string, number[]>;

function tokens(baseline: Tasks, arm: Tasks, row = {}) {
  const results = resultsOf([...runs('shell', baseline), ...runs('mcp', arm)], {}, row);
  return summarize(results).comparisons[0].metrics.total_tokens;
}

const near = (...values: number[]) => values.map((value) => expect.closeTo(value, 1));

describe('for these tasks', () => {
  test('one task gives the t interval of a ratio', () => {
    // Residuals arm - 0.6 * baseline are -10, 0 and 10: the log ratio's error is 10 / sqrt(3) / 60.
    const half = (4.302653 * 10) / Math.sqrt(3) / 60;
    expect(tokens({ a: [100, 100, 100] }, { a: [50, 60, 70] })).toMatchObject({
      reduction_percent: 40,
      ci: near(100 - 60 * Math.exp(half), 100 - 60 * Math.exp(-half)),
      ci_new_tasks: null,
      ci_bootstrap: null,
    });
  });

  test.each<[string, Tasks, Tasks]>([
    ['one pair', { a: [100] }, { a: [50] }],
    ['two pairs', { a: [1000, 1001] }, { a: [500, 501] }],
    ['three tasks run once', { a: [100], b: [200], c: [300] }, { a: [50], b: [101], c: [149] }],
    ['two equal samples', { a: [100, 100], b: [90, 90] }, { a: [50, 50], b: [60, 60] }],
    ['an arm that used nothing', { a: [1, 2, 3] }, { a: [0, 0, 0] }],
  ])('%s: no interval', (_, baseline, arm) => {
    expect(tokens(baseline, arm).ci).toBeNull();
  });

  test('no spread is believed from a script, or after enough runs', () => {
    expect(tokens({ a: [100, 100] }, { a: [25, 25] }, { kind: 'rehearsal' }).ci).toEqual(near(75, 75));
    expect(tokens({ a: Array(5).fill(100) }, { a: Array(5).fill(25) }).ci).toEqual(near(75, 75));
  });

  test('a large task with one pair widens the interval', () => {
    const { ci } = tokens({ a: [100, 101, 99, 100], b: [5000] }, { a: [50, 51, 50, 49], b: [4000] });
    expect(ci[1] - ci[0]).toBeGreaterThan(50);
  });

  test('unpaired runs are never paired by their numbers', () => {
    const unpaired = (arm: number[]) => tokens({ a: [100, 200, 300] }, { a: arm }, { paired: false });
    expect(unpaired([50, 100, 150])).toEqual(unpaired([150, 50, 100]));
    expect(unpaired([50, 100, 150])).toMatchObject({ pairs: 0, delta: null, reduction_percent: 50 });
    expect(unpaired([50, 100, 150]).ci[0]).toBeLessThan(0);
  });

  test('unpaired, a task counts by its mean however often it ran', () => {
    const metric = tokens(
      { a: [90, 110], b: [10, 10] },
      { a: [40, 50, 60, 50], b: [5, 5] },
      { paired: false },
    );
    expect(metric).toMatchObject({ baseline: 110, arm: 55 });
  });
});

test('tasks that agree by luck give no narrow interval for new tasks', () => {
  const baseline = { a: [100, 100, 100], b: [100, 100, 100] };
  expect(tokens(baseline, { a: [30, 50, 70], b: [70, 50, 30] }).ci_new_tasks).toBeNull();
  const [low, high] = tokens(baseline, { a: [30, 50, 70], b: [70, 50, 30.01] }).ci_new_tasks;
  expect(high - low).toBeGreaterThan(15);
});

test('both intervals hold the truth about 95 times in 100', () => {
  const source = random(1);
  const hits = { ci: 0, ci_new_tasks: 0 };
  for (let i = 0; i < 600; i++) {
    const attempts = generated(source, { tasks: 4, samples: 5, ratios: { shell: 1, mcp: 0.7 }, pairSd: 0.5 });
    const metric = summarize(resultsOf(attempts), { brief: true }).comparisons[0].metrics.total_tokens;
    for (const name of ['ci', 'ci_new_tasks'])
      hits[name] += Number(metric[name][0] <= 30 && 30 <= metric[name][1]);
  }
  for (const count of Object.values(hits)) expect(Math.abs(count / 6 - 95)).toBeLessThan(3);
});

test('an interval holds its estimate, and turns over when the arms change places', () => {
  const task = fc.array(fc.tuple(fc.integer({ min: 1, max: 1e6 }), fc.integer({ min: 1, max: 1e6 })), {
    minLength: 1,
    maxLength: 5,
  });
  fc.assert(
    fc.property(fc.array(task, { minLength: 1, maxLength: 5 }), fc.boolean(), (tasks, paired) => {
      const side = (i: number) =>
        Object.fromEntries(tasks.map((pairs, t) => [t, pairs.map((pair) => pair[i])]));
      const [there, back] = [tokens(side(0), side(1), { paired }), tokens(side(1), side(0), { paired })];
      for (const name of ['ci', 'ci_new_tasks']) {
        if (!there[name] || !back[name]) continue;
        expect(there[name][0]).toBeLessThanOrEqual(there.reduction_percent);
        expect(there[name][1]).toBeGreaterThanOrEqual(there.reduction_percent);
        expect(100 - 100 / (1 - there[name][0] / 100)).toBeCloseTo(back[name][1], 3);
      }
    }),
    SEEDED,
  );
});

describe('the task bootstrap', () => {
  function withBigInts(tasks: { baseline: number; arm: number }[], label: string) {
    let x = 14695981039346656037n;
    for (const byte of Buffer.from(label)) x = ((x ^ BigInt(byte)) * 1099511628211n) % 2n ** 64n;
    const reductions = Array.from({ length: 4000 }, () => {
      let [baseline, arm] = [0, 0];
      for (const _ of tasks) {
        x = (x * 6364136223846793005n + 1442695040888963407n) % 2n ** 64n;
        const drawn = tasks[Number((x >> 32n) % BigInt(tasks.length))];
        baseline += drawn.baseline;
        arm += drawn.arm;
      }
      return baseline === 0 ? 0 : 100 * (1 - arm / baseline);
    }).sort((a, b) => a - b);
    return [reductions[99], reductions[3899]];
  }

  test('equals the same sums in 64 bits', () => {
    const tasks = fc.array(fc.record({ baseline: fc.nat(1e7), arm: fc.nat(1e7) }), {
      minLength: 2,
      maxLength: 25,
      size: 'max',
    });
    fc.assert(
      fc.property(tasks, fc.string({ unit: 'grapheme' }), (totals, label) => {
        expect(bootstrap(totals, label)).toEqual(withBigInts(totals, label));
      }),
      { ...SEEDED, numRuns: 15 },
    );
  });

  test('is seeded by the baseline and the figure, over tasks in byte order', () => {
    const attempts = generated(random(2), { tasks: 11, samples: 1, ratios: { shell: 1, mcp: 0.7 } });
    const { metrics, tasks } = summarize(resultsOf(attempts)).comparisons[0];
    expect(tasks.slice(0, 4).map(({ task }) => task)).toEqual(['task-1', 'task-10', 'task-11', 'task-2']);
    const totals = (name: string) => tasks.map((task) => task.metrics[name]);
    expect(metrics.total_tokens.ci_bootstrap).toEqual(withBigInts(totals('total_tokens'), 'shell:total'));
    expect(metrics.concordant_total_tokens.ci_bootstrap).toEqual(
      withBigInts(totals('total_tokens'), 'shell:concordant'),
    );
    expect(metrics.weighted_0_tokens.ci_bootstrap).toEqual(
      withBigInts(totals('weighted_0_tokens'), 'shell:weighted:0'),
    );
  });
});

describe('solve rates', () => {
  const of = (solved: number, assessed: number) => ({ solved, assessed });

  test('10 of 10 in both arms is no proof of parity', () => {
    expect(rateInterval(of(10, 10), 0.05)).toEqual(near(72.25, 100));
    expect(differenceInterval(of(10, 10), of(10, 10), 10, 0.05)).toEqual(near(-27.75, 27.75));
  });

  test('unpaired, the two Wilson intervals combine', () => {
    expect(differenceInterval(of(48, 80), of(56, 70), null, 0.05)).toEqual(near(5.24, 33.39));
  });

  test('a paired interval has width, holds its estimate and stays within 100 points', () => {
    fc.assert(
      fc.property(
        fc.nat(30),
        fc.nat(30),
        fc.nat(30),
        fc.integer({ min: 1, max: 30 }),
        (both, b, a, neither) => {
          const n = both + b + a + neither;
          const [low, high] = differenceInterval(of(both + b, n), of(both + a, n), both, 0.05);
          expect(low).toBeLessThan((100 * (a - b)) / n);
          expect(high).toBeGreaterThan((100 * (a - b)) / n);
          expect(Math.max(-low, high)).toBeLessThanOrEqual(100);
        },
      ),
      SEEDED,
    );
  });
});

test("a median's interval follows the sign test", () => {
  const ranks = (n: number) =>
    medianInterval(
      Array.from({ length: n }, (_, i) => i + 1),
      0.05,
    );
  expect([ranks(0), ranks(5), ranks(6), ranks(20), ranks(10_000)]).toEqual([
    null,
    null,
    [1, 6],
    [6, 15],
    [4902, 5099],
  ]);
});

test("equally spaced looks give Pocock's constants", () => {
  expect(normalBound(alphaPerLook([1], 2))).toBeCloseTo(2.178, 2);
  expect(normalBound(alphaPerLook([1, 2, 3, 4], 5))).toBeCloseTo(2.413, 2);
});
