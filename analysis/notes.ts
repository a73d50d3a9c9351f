import { unfinished } from '../campaign/progress.ts';
import { plural } from '../campaign/text.ts';
import type { EnginePins, Report } from './report-schema.ts';
import { number, percent } from './wording.ts';

export const REHEARSAL =
  'REHEARSAL: a stand-in model played scripts, so this is no evidence about a real model.';

export const IMPORTED = 'IMPORTED: these runs were recorded elsewhere, and Steelyard did not measure them.';

/** What a reader must know before trusting the figures. */
export function notesOn(report: Omit<Report, 'notes'>): string[] {
  const { outcomes, sequential, pins } = report;
  const open = (['error', 'invalid', 'pending', 'running'] as const)
    .filter((outcome) => outcomes[outcome] > 0)
    .map((outcome) => `${number(outcomes[outcome])} ${outcome}`);
  const estimated = pins.engines.filter((engine) => engine.estimated).map(({ engine }) => engine);
  return [
    unfinished(outcomes) > 0 &&
      `Incomplete: ${plural(unfinished(outcomes), 'attempt')} left out (${open.join(', ')}).`,
    ...report.exploratory.map((reason) => `Exploratory: ${reason}`),
    report.grading > 1 && `Regraded: these outcomes are from grading ${report.grading}.`,
    sequential?.stopped && `Stopped early ${sequential.stopped.reason}.`,
    sequential &&
      `Intervals are ${percent(sequential.level_percent)} at each look, so that 95% holds wherever the campaign stops.`,
    sequential?.stopped && 'A saving that stopped a campaign tends to be overstated: trust its interval.',
    report.comparisons.some(
      ({ verdict, metrics, headline }) => verdict.ci?.[0] !== metrics[headline].ci?.[0],
    ) &&
      "A verdict's interval is widened, so that 95% holds for all comparisons together. A table's holds for itself.",
    outcomes.unassessed > 0 &&
      outcomes.solved + outcomes.failed > 0 &&
      `Unassessed: ${plural(outcomes.unassessed, 'attempt')} had no check, so count for usage and not for the solve rate.`,
    !report.paired && "These runs are unpaired: each task's means are compared.",
    estimated.length > 0 &&
      `Tokens on ${estimated.join(', ')} are estimates from scripts, not provider usage.`,
    pins.sandbox === 'none' && 'The agents ran without a sandbox, so could read what judged them.',
    ...pins.engines.flatMap(engineNotes),
    ...report.arms.map(
      ({ engine, arm, cli_gap: gap }) =>
        gap &&
        `On ${engine}, the CLI's own total for ${arm} differs from the meter's in ${plural(gap.attempts, 'attempt')}: ` +
          `${number(Math.abs(gap.tokens))} tokens ${gap.tokens < 0 ? 'more' : 'fewer'} in all.`,
    ),
  ].filter((note) => typeof note === 'string');
}

function engineNotes({ engine, arms, cli_versions: versions }: EnginePins): string[] {
  // A provider answers an alias with a dated snapshot of the same model.
  const undated = (model: string): string => model.replace(/[-@]\d{4}-?\d\d-?\d\d$/, '');
  const swaps = arms.flatMap(({ model, answered_by: answered }) =>
    answered
      .filter((other) => model !== null && other !== model && undated(other) !== model)
      .map((other) => `On ${engine}, ${model} was asked for and ${other} answered.`),
  );
  const changed =
    versions.length > 1 ? [`On ${engine}, the CLI's version changed: ${versions.join(', ')}.`] : [];
  return [...new Set(swaps), ...changed];
}
