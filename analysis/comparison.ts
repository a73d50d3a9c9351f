import { METRICS, type MetricName } from '../campaign/metrics.ts';
import { bootstrap, BOOTSTRAP_LABELS } from './bootstrap.ts';
import { intervalOf } from './intervals.ts';
import { distinct, type EngineRuns } from './layout.ts';
import { measure, metricOf, reductionOf } from './measure.ts';
import { countPairs, countSolved, match, narrow, type Matched, type Sides } from './pairing.ts';
import { differenceInterval, medianInterval, rateInterval, type Solves } from './proportions.ts';
import type { Comparison, Interval, Metric, Subject } from './report-schema.ts';
import { ascending, isConcordant, knownValues, nearestRank, sum } from './values.ts';
import { verdictOf } from './verdict.ts';

export interface Method {
  paired: boolean;
  /** The error rate of one interval: 5%, or less under `stop_early`. */
  alpha: number;
  /** The number of comparisons that share the verdict's error rate. */
  family: number;
  bootstrapped: readonly MetricName[];
}

const TASK_METRICS: readonly MetricName[] = [
  'total_tokens',
  'weighted_0_tokens',
  'cost_usd',
  'context_tokens',
  'visible_bytes',
  'tool_tokens',
  'tool_output_bytes',
  'agent_ms',
];

export function compare(engine: EngineRuns, subject: Subject, method: Method): Comparison {
  const { alpha } = method;
  const { headline, scripted } = engine;
  const matched = match(
    engine,
    engine.arms.get(subject.baseline)!,
    engine.arms.get(subject.arm)!,
    method.paired,
  );
  const concordant = narrow(matched, (b, a) => b.outcome === 'solved' && a.outcome === 'solved');
  const metrics = {} as Record<MetricName, Metric>;
  let corrected: Interval | null = null;
  for (const name of METRICS) {
    const measured = measure(isConcordant(name) ? concordant : matched, name, scripted);
    const metric = (metrics[name] = metricOf(measured, alpha));
    if (name === headline) corrected = intervalOf(measured.estimate, alpha / method.family);
    if (metric.reduction_percent !== null && method.bootstrapped.includes(name)) {
      metric.ci_bootstrap = bootstrap(
        measured.tasks,
        `${subject.baseline}:${BOOTSTRAP_LABELS[name] ?? name}`,
      );
    }
  }
  const pairs = countPairs(matched);
  const figures = {
    ...subject,
    headline,
    pairs,
    attempted_pairs: method.paired ? pairs + sum(matched.leftOut.map(({ count }) => count)) : 0,
    left_out: matched.leftOut,
    solve_rate: solveRate(matched, countPairs(concordant), alpha),
    metrics,
  };
  return {
    ...figures,
    verdict: verdictOf(figures, corrected, largestOf(matched, headline)),
    wall_overhead: wallOverhead(matched, alpha),
    order: orderEffect(matched, engine, alpha),
    tasks: matched.tasks.map((sides) => taskRow(sides, engine, method)),
    notes: modelNotes(matched, subject),
  };
}

function largestOf({ tasks }: Matched, name: MetricName): number {
  const values = knownValues(
    tasks.flatMap(({ baseline, arm }) => baseline.concat(arm)),
    name,
  );
  return values.reduce((most, value) => Math.max(most, value), 0);
}

function solveRate(matched: Matched, bothSolved: number, alpha: number): Comparison['solve_rate'] {
  const { tasks } = narrow(matched, (b, a) => b.outcome !== 'unassessed' && a.outcome !== 'unassessed');
  const side = (name: 'baseline' | 'arm'): Comparison['solve_rate']['arm'] => {
    const runs = tasks.flatMap((sides) => sides[name]);
    const solves: Solves = { solved: countSolved(runs), assessed: runs.length };
    const percent = runs.length > 0 ? (100 * solves.solved) / runs.length : null;
    return { ...solves, percent, ci: rateInterval(solves, alpha) };
  };
  const [baseline, arm] = [side('baseline'), side('arm')];
  return {
    baseline,
    arm,
    delta_points: arm.percent === null || baseline.percent === null ? null : arm.percent - baseline.percent,
    ci: differenceInterval(baseline, arm, matched.paired ? bothSolved : null, alpha),
  };
}

function wallOverhead({ paired, tasks }: Matched, alpha: number): Comparison['wall_overhead'] {
  const overheads: number[] = [];
  for (const { baseline, arm } of paired ? tasks : []) {
    for (const [i, { agent_ms: ms }] of arm.entries()) {
      const before = baseline[i]!.agent_ms;
      if (ms !== null && before) overheads.push(100 * (ms / before - 1));
    }
  }
  const sorted = ascending(overheads);
  return {
    median_percent: sorted.length > 0 ? nearestRank(sorted, 50) : null,
    ci: medianInterval(sorted, alpha),
  };
}

function orderEffect(matched: Matched, engine: EngineRuns, alpha: number): Comparison['order'] {
  if (!matched.paired) return null;
  const when = (sign: number): NonNullable<Comparison['order']>['arm_first'] => {
    const some = narrow(matched, (b, a) => Math.sign((a.position ?? NaN) - (b.position ?? NaN)) === sign);
    return {
      pairs: countPairs(some),
      ...reductionOf(measure(some, engine.headline, engine.scripted), alpha),
    };
  };
  const order = { arm_first: when(-1), baseline_first: when(1) };
  return order.arm_first.pairs + order.baseline_first.pairs > 0 ? order : null;
}

function taskRow(sides: Sides, engine: EngineRuns, { paired, alpha }: Method): Comparison['tasks'][number] {
  const metrics: Comparison['tasks'][number]['metrics'] = {};
  for (const name of TASK_METRICS) {
    if (!engine.measured.has(name)) continue;
    metrics[name] = reductionOf(measure({ paired, tasks: [sides] }, name, engine.scripted), alpha);
  }
  return {
    task: sides.task,
    pairs: paired ? sides.arm.length : 0,
    baseline_solved: countSolved(sides.baseline),
    arm_solved: countSolved(sides.arm),
    metrics,
  };
}

function modelNotes({ tasks }: Matched, subject: Subject): string[] {
  const answered = (side: 'baseline' | 'arm'): string[] =>
    distinct(tasks.flatMap((sides) => sides[side].map((attempt) => attempt.model)));
  const [baseline, arm] = [answered('baseline'), answered('arm')];
  const who = `${subject.baseline} by ${baseline.join(' and ')}, ${subject.arm} by ${arm.join(' and ')}`;
  if (baseline.length > 1 || arm.length > 1)
    return [`The answering model changed within this comparison: ${who}.`];
  if (baseline[0] && arm[0] && baseline[0] !== arm[0])
    return [`The arms were answered by different models: ${who}.`];
  return [];
}
