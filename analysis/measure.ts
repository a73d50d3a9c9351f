/** One metric of one comparison. */
import type { MetricName } from '../campaign/metrics.ts';
import {
  intervalOf,
  newTasks,
  pairedTotals,
  reductionPercent,
  sums,
  theseTasks,
  unpairedTotals,
  type Estimate,
  type TaskTotals,
} from './intervals.ts';
import { countSolved, type Matched } from './pairing.ts';
import type { Metric, Reduction } from './report-schema.ts';
import { ascending, knownValues, median, VALUE } from './values.ts';

export interface Measured {
  tasks: TaskTotals[];
  estimate: Estimate | null;
  /** Arm less baseline, for each pair. */
  deltas: number[];
  unknown: number;
  /** On the scale of the totals, so that a total over it is per solve. */
  baselineSolves: number;
  armSolves: number;
}

export function measure(
  { paired, tasks }: Omit<Matched, 'leftOut'>,
  name: MetricName,
  scripted: boolean,
): Measured {
  const result: Measured = {
    tasks: [],
    estimate: null,
    deltas: [],
    unknown: 0,
    baselineSolves: 0,
    armSolves: 0,
  };
  const value = VALUE[name];
  for (const sides of tasks) {
    const baseline = paired ? [] : knownValues(sides.baseline, name);
    const arm = paired ? [] : knownValues(sides.arm, name);
    if (paired) {
      for (let i = 0; i < sides.arm.length; i++) {
        const b = value(sides.baseline[i]!);
        const a = value(sides.arm[i]!);
        if (b === null || a === null) continue;
        baseline.push(b);
        arm.push(a);
        result.deltas.push(a - b);
      }
    }
    result.unknown += sides.arm.length - arm.length + (paired ? 0 : sides.baseline.length - baseline.length);
    if (baseline.length === 0 || arm.length === 0) continue;
    result.tasks.push(paired ? pairedTotals(baseline, arm) : unpairedTotals(baseline, arm));
    result.baselineSolves += countSolved(sides.baseline) / (paired ? 1 : baseline.length);
    result.armSolves += countSolved(sides.arm) / (paired ? 1 : arm.length);
  }
  result.estimate = theseTasks(result.tasks, scripted);
  return result;
}

export function reductionOf({ tasks, estimate }: Measured, alpha: number): Reduction {
  const { baseline, arm } = tasks.length > 0 ? sums(tasks) : { baseline: null, arm: null };
  return {
    baseline,
    arm,
    reduction_percent: reductionPercent(baseline, arm),
    ci: intervalOf(estimate, alpha),
  };
}

export function metricOf(measured: Measured, alpha: number): Metric {
  const { tasks, estimate, unknown, baselineSolves, armSolves } = measured;
  const reduction = reductionOf(measured, alpha);
  const deltas = ascending(measured.deltas);
  const pairs = deltas.length;
  return {
    ...reduction,
    ci_new_tasks: intervalOf(newTasks(tasks, estimate, alpha), alpha),
    ci_bootstrap: null,
    pairs,
    unknown,
    delta: pairs > 0 ? { median: median(deltas), min: deltas[0]!, max: deltas[pairs - 1]! } : null,
    per_solve_reduction_percent:
      unknown === 0 && baselineSolves > 0 && armSolves > 0
        ? reductionPercent(reduction.baseline! / baselineSolves, reduction.arm! / armSolves)
        : null,
  };
}
