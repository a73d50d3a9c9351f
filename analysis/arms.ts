import type { MetricName } from '../campaign/metrics.ts';
import { OUTCOMES, type Outcome } from '../campaign/outcome.ts';
import { totalTokens } from '../campaign/usage.ts';
import { distinct, groupBy, isScored, type ArmRuns, type EngineRuns } from './layout.ts';
import type { ArmSummary, Group, Report } from './report-schema.ts';
import type { Attempt, Results } from './results.ts';
import { ATTEMPT_METRICS, distribution, sum } from './values.ts';

export function countOutcomes(attempts: readonly Attempt[]): Record<Outcome, number> {
  const counts = {} as Record<Outcome, number>;
  for (const outcome of OUTCOMES) counts[outcome] = 0;
  for (const { outcome } of attempts) counts[outcome]++;
  return counts;
}

/** Over all of an arm's scored attempts, whether or not their partners were scored. */
export function summarizeArm(
  results: Results,
  engine: EngineRuns,
  arm: ArmRuns,
  perTask: readonly MetricName[],
): ArmSummary {
  const names = ATTEMPT_METRICS.filter((name) => engine.measured.has(name));
  const taskNames = names.filter((name) => perTask.includes(name));
  const scored = arm.attempts.filter(isScored);
  const stops = groupBy(scored, (attempt) => attempt.stopped_by);
  return {
    engine: engine.name,
    arm: arm.name,
    ...groupOf(arm.attempts, names),
    limit_stops: Object.fromEntries(distinct(stops.keys()).map((limit) => [limit, stops.get(limit)!.length])),
    retried: arm.attempts.filter((attempt) => attempt.tries > 1).length,
    cli_gap: cliGap(scored),
    tools: toolsOf(results, engine.name, arm.name),
    tasks: [...(perTask.length > 0 ? arm.tasks : [])].map(([task, attempts]) => ({
      task,
      ...groupOf(attempts, taskNames),
    })),
  };
}

function groupOf(attempts: Attempt[], names: MetricName[]): Group {
  const outcomes = countOutcomes(attempts);
  const assessed = outcomes.solved + outcomes.failed;
  const scored = attempts.filter(isScored);
  const metrics: Group['metrics'] = {};
  for (const name of names) {
    const found = distribution(scored, name, outcomes.solved);
    if (found) metrics[name] = found;
  }
  return { outcomes, solve_rate_percent: assessed > 0 ? (100 * outcomes.solved) / assessed : null, metrics };
}

function cliGap(scored: Attempt[]): ArmSummary['cli_gap'] {
  const gaps = scored.flatMap((attempt) => {
    const total = totalTokens(attempt);
    const own = attempt.cli_total_tokens;
    return total === null || own === null || total === own ? [] : [total - own];
  });
  return gaps.length > 0 ? { attempts: gaps.length, tokens: sum(gaps) } : null;
}

function toolsOf({ campaign, observed }: Results, engine: string, arm: string): ArmSummary['tools'] {
  const spec = campaign.frozen?.arms.find(({ name }) => name === arm);
  const seen = observed.find((one) => one.engine === engine && one.arm === arm);
  return {
    servers: spec ? Object.entries(spec.mcp).map(([name, { tools }]) => ({ name, tools })) : null,
    denied_commands: spec?.commands.deny ?? [],
    hosted: spec?.hosted_tools ?? [],
    observed: seen?.tools ?? null,
    catalogs: seen?.catalogs ?? {},
  };
}

/** A report gets published, and an error's text may name the user's folders. */
export function withoutPaths(text: string): string {
  return text.replace(/(?<=^|[\s'"`(=[]|file:\/\/)\/[^\s/'"`]+\/[^\s'"`:,;)\]]*/g, '<path>');
}

export function leftOutOf(engine: EngineRuns, arm: ArmRuns): Report['left_out'] {
  const unscored = arm.attempts.filter((attempt) => !isScored(attempt) && attempt.outcome !== 'skipped');
  const reasonOf = ({ reason }: Attempt): string | null => reason && withoutPaths(reason);
  return [...groupBy(unscored, (attempt) => `${attempt.outcome} ${reasonOf(attempt)}`).values()].map(
    (same) => ({
      engine: engine.name,
      arm: arm.name,
      outcome: same[0]!.outcome,
      reason: reasonOf(same[0]!),
      attempts: same.map(({ task, sample }) => ({ task, sample })),
    }),
  );
}
