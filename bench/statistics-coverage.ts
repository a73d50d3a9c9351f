// How often each interval holds the truth. Run: npx tsx bench/statistics-coverage.ts [campaigns per case]
import { bootstrap } from '../analysis/bootstrap.ts';
import { ALPHA } from '../analysis/intervals.ts';
import { measure, metricOf } from '../analysis/measure.ts';
import type { Sides } from '../analysis/pairing.ts';
import type { Interval } from '../analysis/report-schema.ts';
import { attempt, random, type Random } from '../test/analysis/results.ts';

const CAMPAIGNS = Number(process.argv[2] ?? 10_000);
const BOOTSTRAPPED = Math.min(CAMPAIGNS, 2000);
const RATIO = 0.7;

/** Standard deviations are on the log scale: of task sizes, of the effect between tasks, and of one run. */
const PLAIN = { size: 0.3, effect: 0.15, run: 0.2, samples: 5, missing: 0, paired: true };
type Model = typeof PLAIN;
const MODELS: Record<string, Model> = {
  plain: PLAIN,
  skewed: { ...PLAIN, run: 0.6 },
  'unequal sizes': { ...PLAIN, size: 1 },
  'missing pairs': { ...PLAIN, missing: 0.2 },
  'all three': { ...PLAIN, run: 0.6, size: 1, missing: 0.2 },
  'one effect': { ...PLAIN, effect: 0 },
  '2 samples': { ...PLAIN, samples: 2 },
  unpaired: { ...PLAIN, run: 0.4, samples: 3, paired: false },
};

function simulate(
  { normal, uniform }: Random,
  model: Model,
  count: number,
): { tasks: Sides[]; truth: number } {
  const lognormal = (sd: number): number => Math.exp(sd * normal() - sd ** 2 / 2);
  const expected = { baseline: 0, arm: 0 };
  const tasks = Array.from({ length: count }, (_, task) => {
    const baseline = 1e5 * lognormal(model.size);
    const arm = baseline * RATIO * lognormal(model.effect);
    expected.baseline += baseline;
    expected.arm += arm;
    const kept = Array.from({ length: model.samples }, uniform).filter((draw) => draw >= model.missing);
    const runs = (mean: number) => kept.map(() => attempt({ input_tokens: mean * lognormal(model.run) }));
    return { task: `${task}`, baseline: runs(baseline), arm: runs(arm) };
  });
  return { tasks, truth: 100 * (1 - expected.arm / expected.baseline) };
}

function coverage(hits: (boolean | null)[]): string {
  const given = hits.filter((hit) => hit !== null);
  const percent = (100 * given.filter(Boolean).length) / given.length;
  return `${percent.toFixed(1)}${percent < 92.95 ? ' low' : percent >= 97.05 ? ' wide' : ''}`;
}

const holds = (ci: Interval | null, truth: number): boolean | null => ci && ci[0] <= truth && truth <= ci[1];

const rows = Object.entries(MODELS).flatMap(([name, model], seed) =>
  [2, 4, 8, 20].map((count) => {
    const source = random(100 * seed + count);
    const hits = Array.from({ length: CAMPAIGNS }, (_, campaign) => {
      const { tasks, truth } = simulate(source, model, count);
      const measured = measure({ paired: model.paired, tasks }, 'input_tokens', false);
      const { ci, ci_new_tasks: onNew } = metricOf(measured, ALPHA);
      const resampled = campaign < BOOTSTRAPPED ? bootstrap(measured.tasks, 'shell:total') : null;
      const overall = 100 * (1 - RATIO);
      return { ci: holds(ci, truth), onNew: holds(onNew, overall), resampled: holds(resampled, overall) };
    });
    return {
      model: name,
      tasks: count,
      ci: coverage(hits.map((hit) => hit.ci)),
      ci_new_tasks: coverage(hits.map((hit) => hit.onNew)),
      ci_bootstrap: coverage(hits.map((hit) => hit.resampled)),
      'no ci': hits.filter((hit) => hit.ci === null).length,
    };
  }),
);
console.log(`Coverage in percent, ${CAMPAIGNS} campaigns a case (${BOOTSTRAPPED} for the bootstrap)`);
console.table(rows);
