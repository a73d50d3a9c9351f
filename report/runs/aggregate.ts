/**
 * ScalaSemantic's aggregate JSON, by that format's own conventions: arms are unpaired, variance is the
 * population's, and deltas, savings and sums are worked out from means that are already rounded.
 */
import { distinct, groupBy, isScored } from '../../analysis/layout.ts';
import { REHEARSAL } from '../../analysis/notes.ts';
import type { Attempt, CampaignRow, Results } from '../../analysis/results.ts';
import { ascending, comoment, median, sum, VALUE } from '../../analysis/values.ts';
import { InputError } from '../../campaign/errors.ts';
import { sumKnown } from '../../campaign/usage.ts';
import { LEAST_RUNS } from './read-raw.ts';
import type { Details } from './run.ts';
import { byText } from './write-csv.ts';

export interface Described {
  engine: string;
  task: string;
  details: Details;
}

export interface Aggregate {
  json: object;
  /** Attempts that are unscored, lack usage, or whose task only one arm ran. */
  leftOut: number;
  fewestRuns: number;
}

// It rounds the shortest decimal form, half away from zero. `toFixed` rounds the binary value: 1.45 to 1.4.
const TENTHS = new Intl.NumberFormat('en-US', { maximumFractionDigits: 1, useGrouping: false });

export function tenths(value: number): number {
  return Number(TENTHS.format(value)) + 0;
}

export function aggregate(
  { campaign, attempts }: Results,
  described: Described[],
  chosen?: string,
): Aggregate {
  const { baseline, frozen } = campaign;
  const arm = otherArm(attempts, baseline, chosen);
  const wanted = attempts.filter((attempt) => attempt.arm === arm || attempt.arm === baseline);
  const usable = wanted.filter((attempt) => isScored(attempt) && VALUE.total_tokens(attempt) !== null);
  const keyOf = ({ engine, task }: Described | Attempt): string => `${task}\0${engine}`;
  const details = new Map(described.map((one) => [keyOf(one), one.details]));
  const prompts = new Map(frozen?.tasks.map(({ name, prompt }) => [name, prompt]));
  const groups = [...groupBy(usable, keyOf)].sort(([a], [b]) => byText(a, b));
  const measurements = groups.flatMap(([key, runs]) => {
    const sides = groupBy(runs, (run) => run.arm);
    if (sides.size < 2) return [];
    const { task, engine } = runs[0]!;
    const withMcp = sideOf(sides.get(arm)!);
    const withoutMcp = sideOf(sides.get(baseline)!);
    return {
      id: task,
      query: details.get(key)?.query ?? prompts.get(task) ?? task,
      tool: details.get(key)?.tool ?? arm,
      baseline: details.get(key)?.baseline ?? baseline,
      engine,
      model: distinct(runs.map((run) => run.model)).join(', ') || 'unknown',
      withMcp,
      withoutMcp,
      ...savingOf(withMcp.meanTokens, withoutMcp.meanTokens),
    };
  });
  if (measurements.length === 0) {
    throw new InputError(
      `Expected a task where both ${baseline} and ${arm} have scored runs with input and output tokens, and ${campaign.name} has none. \`steelyard report\` shows what it has.`,
    );
  }
  const toolMeanTokens = tenths(sum(measurements.map(({ withMcp }) => withMcp.meanTokens)));
  const baselineMeanTokens = tenths(sum(measurements.map(({ withoutMcp }) => withoutMcp.meanTokens)));
  const counts = measurements.flatMap(({ withMcp, withoutMcp }) => [
    withMcp.runs.length,
    withoutMcp.runs.length,
  ]);
  const json = {
    schemaVersion: 1,
    measurement: 'end-to-end-agent-context',
    source: campaign.source ?? sourceOf(campaign, arm),
    summary: {
      measurementCount: measurements.length,
      taskCount: new Set(measurements.map(({ id }) => id)).size,
      engineCount: new Set(measurements.map(({ engine }) => engine)).size,
      toolMeanTokens,
      baselineMeanTokens,
      ...savingOf(toolMeanTokens, baselineMeanTokens),
    },
    measurements,
  };
  return { json, leftOut: wanted.length - sum(counts), fewestRuns: ascending(counts)[0]! };
}

function otherArm(attempts: Attempt[], baseline: string, chosen: string | undefined): string {
  const others = distinct(attempts.map(({ arm }) => arm)).filter((arm) => arm !== baseline);
  const arm = chosen ?? (others.length === 1 ? others[0] : undefined);
  if (arm !== undefined && others.includes(arm)) return arm;
  const got = others.length > 0 ? `${others.join(', ')}. Choose one of those with --arm` : 'no other';
  throw new InputError(`Expected one arm to set against ${baseline}, and the campaign has ${got}.`);
}

function sideOf(attempts: Attempt[]): Record<string, unknown> & { runs: object[]; meanTokens: number } {
  const runs = attempts
    .toSorted((a, b) => a.sample - b.sample)
    .map((attempt) => ({
      run: attempt.sample,
      inputTokens: attempt.input_tokens!,
      outputTokens: attempt.output_tokens!,
      cacheTokens: attempt.cached_input_tokens,
      totalTokens: VALUE.total_tokens(attempt)!,
    }));
  const totals = runs.map((run) => run.totalTokens);
  const cached = sumKnown(runs.map((run) => run.cacheTokens));
  const each = (total: number): number => tenths(total / runs.length);
  return {
    runs,
    meanTokens: each(sum(totals)),
    medianTokens: median(ascending(totals)),
    variance: each(comoment(totals, totals)),
    meanInputTokens: each(sum(runs.map((run) => run.inputTokens))),
    meanOutputTokens: each(sum(runs.map((run) => run.outputTokens))),
    meanCacheTokens: cached === null ? null : each(cached),
  };
}

function savingOf(tool: number, baseline: number): { tokenDelta: number; savingsPercent: number } {
  const tokenDelta = tenths(baseline - tool);
  return { tokenDelta, savingsPercent: baseline === 0 ? 0 : tenths((100 * tokenDelta) / baseline) };
}

function sourceOf({ name, kind, baseline, frozen }: CampaignRow, arm: string): object {
  const unknown = 'unknown';
  return {
    kind,
    description: `${kind === 'rehearsal' ? `${REHEARSAL} ` : ''}Steelyard campaign ${name}: withMcp is ${arm}, and withoutMcp is ${baseline}.`,
    targetProject: name,
    targetCommit: distinct(frozen?.tasks.map(({ corpus }) => corpus.sha) ?? [unknown]).join(', '),
    scalaSemanticCommit: unknown,
    repetitionsRequired: LEAST_RUNS,
  };
}
