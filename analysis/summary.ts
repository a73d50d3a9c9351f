import { METRICS, type MetricName } from '../campaign/metrics.ts';
import { countOutcomes, leftOutOf, summarizeArm } from './arms.ts';
import { notesOn } from './notes.ts';
import { pinsOf } from './pins.ts';
import type { Report } from './report-schema.ts';
import type { Results } from './results.ts';
import { analyse, type Options } from './study.ts';
import { sum } from './values.ts';
import { overallVerdict } from './verdict.ts';

export type { Options };

/** Engines times arms times tasks. Past this, every metric of each would make hundreds of megabytes. */
const EVERY_METRIC_PER_TASK = 5000;
const FEW_METRICS: readonly MetricName[] = ['total_tokens', 'context_tokens', 'cost_usd'];

/** A pure function of the stored rows: no clock, id or local path, so another ledger gives the same report. */
export function summarize(results: Results, options: Options = {}): Report {
  const { campaign, spend } = results;
  const { engines, comparisons, gates, looks, alpha } = analyse(results, options);
  const runs = engines.flatMap((engine) =>
    [...engine.arms.values()].filter((arm) => arm.attempts.length > 0).map((arm) => ({ engine, arm })),
  );
  const cells = sum(runs.map(({ arm }) => arm.tasks.size));
  const perTask = options.brief ? [] : cells > EVERY_METRIC_PER_TASK ? FEW_METRICS : METRICS;
  const stopped = campaign.stopped && { round: campaign.stopped.round, reason: campaign.stopped.reason };
  const report: Report = {
    schema_version: 1,
    campaign: campaign.name,
    kind: campaign.kind,
    rehearsal: campaign.kind === 'rehearsal',
    verdict: overallVerdict(comparisons),
    notes: [],
    paired: campaign.paired,
    baseline: options.baseline ?? campaign.baseline,
    samples: campaign.samples,
    grading: campaign.grading,
    exploratory: campaign.exploratory,
    sequential: looks.length > 0 ? { looks, level_percent: 100 * (1 - alpha), stopped } : null,
    outcomes: countOutcomes(results.attempts),
    spend,
    comparisons,
    gates,
    arms: runs.map(({ engine, arm }) => summarizeArm(results, engine, arm, perTask)),
    left_out: runs.flatMap(({ engine, arm }) => leftOutOf(engine, arm)),
    pins: pinsOf(results, engines),
  };
  return { ...report, notes: notesOn(report) };
}
