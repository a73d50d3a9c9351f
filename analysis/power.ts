import { InputError } from '../campaign/errors.ts';
import { ALPHA, critical, type Estimate } from './intervals.ts';
import { measure } from './measure.ts';
import { match } from './pairing.ts';
import type { Subject } from './report-schema.ts';
import type { Results } from './results.ts';
import { analyse } from './study.ts';
import { knownValues, sum } from './values.ts';

export const POWER_PERCENT = 80;

export interface Needed extends Subject {
  /** The spread of one pair on the log scale. Null, like the rest, where the pilot gives no interval. */
  pair_sd: number | null;
  samples: number | null;
  /** Of these two arms on this engine. */
  attempts: number | null;
  /** Null too where the pilot has no prices. */
  usd: number | null;
}

/** What each of the pilot's comparisons needs for an 80% chance of a verdict, without `stop_early`. */
export function samplesNeeded(pilot: Results, options: { savingPercent: number; tasks: number }): Needed[] {
  const { savingPercent, tasks } = options;
  if (!(savingPercent >= 0.01 && savingPercent < 100)) {
    throw new InputError(`Expected a saving of at least 0.01 and below 100 percent, got ${savingPercent}.`);
  }
  const { engines, comparisons } = analyse(pilot, { brief: true });
  return comparisons.map(({ engine: name, baseline, arm }) => {
    const subject = { engine: name, baseline, arm };
    const engine = engines.find((one) => one.name === name)!;
    const matched = match(engine, engine.arms.get(baseline)!, engine.arms.get(arm)!, pilot.campaign.paired);
    const { estimate, tasks: totals } = measure(matched, engine.headline, engine.scripted);
    if (estimate === null) return { ...subject, pair_sd: null, samples: null, attempts: null, usd: null };
    const pairs = sum(totals.map((task) => 2 / (1 / task.baselineRuns + 1 / task.armRuns)));
    const pairSd = estimate.error * Math.sqrt(pairs);
    const effect = -Math.log(1 - savingPercent / 100);
    const samples = leastSamples(
      pairSd / effect,
      tasks,
      ALPHA / comparisons.length,
      evenness(estimate, pairs, totals.length),
    );
    const meanCost = (side: 'baseline' | 'arm'): number => {
      const costs = knownValues(
        matched.tasks.flatMap((sides) => sides[side]),
        'cost_usd',
      );
      return sum(costs) / costs.length;
    };
    const usd = samples * tasks * (meanCost('baseline') + meanCost('arm'));
    return {
      ...subject,
      pair_sd: pairSd,
      samples,
      attempts: 2 * samples * tasks,
      usd: Number.isNaN(usd) ? null : usd,
    };
  });
}

/** The share of its degrees of freedom that a design keeps when its tasks differ in size. */
function evenness(estimate: Estimate, pairs: number, tasks: number): number {
  return Math.min(1, estimate.degrees / Math.max(pairs - tasks, tasks));
}

function leastSamples(noise: number, tasks: number, alpha: number, share: number): number {
  const needs = (degrees: number): number =>
    (noise * (critical(alpha, degrees) + critical(2 - POWER_PERCENT / 50, degrees))) ** 2 / tasks;
  // Three, because fewer equal runs give no interval.
  let samples = Math.max(3, Math.ceil(needs(Infinity)));
  while (samples < needs(Math.max(1, share * tasks * (samples - 1)))) samples++;
  return samples;
}
