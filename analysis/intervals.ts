/** Intervals for a ratio of sums, worked on the log scale. docs/statistics.md gives the reasons. */
import jStat from 'jstat';
import type { Interval } from './report-schema.ts';
import { comoment, sum } from './values.ts';

export const ALPHA = 0.05;

/** What one task adds to each side, and how much that would vary if it were run again. */
export interface TaskTotals {
  baseline: number;
  arm: number;
  /** 1 where the totals are means, else the number of pairs. */
  weight: number;
  baselineRuns: number;
  armRuns: number;
  baselineVariance: number;
  armVariance: number;
  /** Null where the runs are unpaired. */
  covariance: number | null;
}

export interface Estimate {
  logRatio: number;
  error: number;
  degrees: number;
}

// Below this, a variance of the log ratio is rounding.
const NO_SPREAD = 1e-14;

export function pairedTotals(baseline: number[], arm: number[]): TaskTotals {
  const n = baseline.length;
  const scale = n > 1 ? n / (n - 1) : 0;
  return {
    baseline: sum(baseline),
    arm: sum(arm),
    weight: n,
    baselineRuns: n,
    armRuns: n,
    baselineVariance: scale * comoment(baseline, baseline),
    armVariance: scale * comoment(arm, arm),
    covariance: scale * comoment(baseline, arm),
  };
}

export function unpairedTotals(baseline: number[], arm: number[]): TaskTotals {
  const varianceOfMean = (values: number[]): number =>
    values.length > 1 ? comoment(values, values) / (values.length - 1) / values.length : 0;
  return {
    baseline: sum(baseline) / baseline.length,
    arm: sum(arm) / arm.length,
    weight: 1,
    baselineRuns: baseline.length,
    armRuns: arm.length,
    baselineVariance: varianceOfMean(baseline),
    armVariance: varianceOfMean(arm),
    covariance: null,
  };
}

export function sums(tasks: readonly TaskTotals[]): { baseline: number; arm: number } {
  let baseline = 0;
  let arm = 0;
  for (const task of tasks) {
    baseline += task.baseline;
    arm += task.arm;
  }
  return { baseline, arm };
}

export function reductionPercent(baseline: number | null, arm: number | null): number | null {
  return baseline === null || arm === null || baseline === 0 ? null : 100 * (1 - arm / baseline);
}

/**
 * For these tasks: the delta method on the spread within each task. `scripted` runs repeat by construction,
 * so that their lack of spread is a fact and not luck.
 */
export function theseTasks(tasks: readonly TaskTotals[], scripted: boolean): Estimate | null {
  const { baseline, arm } = sums(tasks);
  if (!(baseline > 0 && arm > 0)) return null;
  const runs = sum(tasks.map((task) => Math.min(task.baselineRuns, task.armRuns)));
  const repeats = runs - tasks.length;
  if (scripted ? runs < 2 : repeats < 2 && runs < 5) return null;

  // Degrees of freedom from the variances seen run high when a large task is quiet by luck, so they are
  // capped by what the tasks' sizes alone would give.
  const seen = new Satterthwaite();
  const expected = new Satterthwaite();
  const lone = { count: 0, variance: 0 };
  for (const task of tasks) {
    const share = shareOf(task, baseline, arm);
    const size = share ** 2;
    if (task.baselineRuns < 2 || task.armRuns < 2) {
      // A task run once shows no spread of its own. Its distance from the others stands in, which errs wide.
      const rest = 1 - share;
      if (rest <= 0) return null;
      lone.count++;
      lone.variance += ((task.arm / arm - task.baseline / baseline) / rest) ** 2;
      expected.add(size, 1);
      continue;
    }
    const ofBaseline = task.baselineVariance / baseline ** 2;
    const ofArm = task.armVariance / arm ** 2;
    if (task.covariance === null) {
      seen.add(ofBaseline, task.baselineRuns - 1);
      seen.add(ofArm, task.armRuns - 1);
      expected.add(size / task.baselineRuns, task.baselineRuns - 1);
      expected.add(size / task.armRuns, task.armRuns - 1);
    } else {
      seen.add(ofBaseline + ofArm - (2 * task.covariance) / (baseline * arm), task.armRuns - 1);
      expected.add(size / task.armRuns, task.armRuns - 1);
    }
  }
  seen.add(lone.variance, Math.max(1, lone.count - 1));

  const logRatio = Math.log(arm / baseline);
  const still = seen.variance < NO_SPREAD;
  // A few equal runs can be luck.
  if (still && !scripted && (repeats < 4 || repeats < 2 * tasks.length)) return null;
  const variance = (still ? 0 : seen.variance) + (logRatio - evenLogRatio(tasks)) ** 2;
  return {
    logRatio,
    error: variance < NO_SPREAD ? 0 : Math.sqrt(variance),
    degrees: still ? expected.degrees : Math.min(seen.degrees, expected.degrees),
  };
}

function shareOf(task: TaskTotals, baseline: number, arm: number): number {
  return (task.baseline / baseline + task.arm / arm) / 2;
}

/** Missing pairs shift the sums toward the tasks that kept theirs. This is the ratio without that shift. */
function evenLogRatio(tasks: readonly TaskTotals[]): number {
  const mean = (side: 'baseline' | 'arm'): number => sum(tasks.map((task) => task[side] / task.weight));
  return Math.log(mean('arm') / mean('baseline'));
}

/** A sum of variance estimates, and the degrees of freedom of that sum. */
class Satterthwaite {
  variance = 0;
  #spread = 0;

  add(variance: number, degrees: number): void {
    this.variance += Math.max(0, variance);
    this.#spread += variance ** 2 / degrees;
  }

  get degrees(): number {
    return Math.max(1, this.variance ** 2 / this.#spread);
  }
}

/** For tasks like these: the jackknife that leaves out one task at a time. */
export function newTasks(
  tasks: readonly TaskTotals[],
  within: Estimate | null,
  alpha: number,
): Estimate | null {
  const { baseline, arm } = sums(tasks);
  const k = tasks.length;
  if (k < 2) return null;
  const without = tasks.map((task) => Math.log((arm - task.arm) / (baseline - task.baseline)));
  const variance = (comoment(without, without) * (k - 1)) / k;
  if (!Number.isFinite(variance) || variance < NO_SPREAD) return null;
  // A few large tasks say less than as many equal ones. This is Kish's effective count, over k.
  const evenness = 1 / k / sum(tasks.map((task) => shareOf(task, baseline, arm) ** 2));
  const degrees = Math.max(1, (k - 1) * evenness);
  // A few tasks can agree by luck, more closely than the noise of their own runs allows.
  const least = (within?.error ?? 0) / critical(alpha, degrees);
  return { logRatio: Math.log(arm / baseline), error: Math.max(Math.sqrt(variance), least), degrees };
}

const criticals = new Map<string, number>();

/** The two-sided bound of Student's t. Degrees are rounded down, so that many tasks share few values. */
export function critical(alpha: number, degrees: number): number {
  const rounded = Math.floor(Math.min(degrees, 1e6) * 100 + 1e-6) / 100;
  const key = `${alpha} ${rounded}`;
  if (!criticals.has(key)) criticals.set(key, jStat.studentt.inv(1 - alpha / 2, rounded));
  return criticals.get(key)!;
}

/** As a reduction in percent. Null too where it is so wide that an end overflows. */
export function intervalOf(estimate: Estimate | null, alpha: number): Interval | null {
  if (estimate === null) return null;
  const half = critical(alpha, estimate.degrees) * estimate.error;
  const end = (logRatio: number): number => 100 * (1 - Math.exp(logRatio));
  const low = end(estimate.logRatio + half);
  return Number.isFinite(low) ? [low, end(estimate.logRatio - half)] : null;
}
