import { CONCORDANT } from '../campaign/metrics.ts';
import { plural } from '../campaign/text.ts';
import type { Comparison, Interval } from './report-schema.ts';
import { sum } from './values.ts';
import { number, percent } from './wording.ts';

type Figures = Omit<Comparison, 'verdict' | 'wall_overhead' | 'order' | 'tasks' | 'notes'>;
export const GIVING_UP = 'the saving may come from giving up';

type Result = Comparison['verdict']['result'];

/** `ci` is the headline's interval, corrected for the number of comparisons, and `largest` its dearest attempt. */
export function verdictOf(figures: Figures, ci: Interval | null, largest: number): Comparison['verdict'] {
  const { arm, baseline } = figures;
  const metric = figures.metrics[figures.headline];
  const tokens = figures.headline === 'context_tokens' ? 'estimated context tokens' : 'total tokens';
  if (metric.reduction_percent === null) {
    const sentence = `Undecided: there are no ${tokens} to compare for ${arm} and ${baseline}${gaps(figures)}.`;
    return { result: 'undecided', ci, sentence };
  }
  const seen: Result = ci && ci[0] > 0 ? 'cheaper' : ci && ci[1] < 0 ? 'dearer' : 'undecided';
  const doubt = seen === 'undecided' ? null : doubtAbout(seen, figures, ci!, largest);
  const result = doubt ? 'undecided' : seen;
  const range = ci ? `95% interval: ${between(ci)}` : 'too little data for an interval';
  const used = `${arm} used ${change(metric.reduction_percent)} ${tokens} than ${baseline} (${range}${gaps(figures)})`;
  const word = result[0]!.toUpperCase() + result.slice(1);
  return { result, ci, sentence: `${word}: ${used}${solving(figures)}${doubt ? `; ${doubt}` : ''}.` };
}

function doubtAbout(seen: Result, figures: Figures, [low, high]: Interval, largest: number): string | null {
  if (seen === 'cheaper' && mayBeGivingUp(figures)) {
    const both = figures.metrics[CONCORDANT[figures.headline]].reduction_percent;
    return `${GIVING_UP}${both === null ? '' : ` (where both solved, it used ${change(both)})`}`;
  }
  // The attempts that lose their usage are the killed ones, and those tend to be the dearest.
  const { unknown, baseline } = figures.metrics[figures.headline];
  const margin = (baseline! * (seen === 'cheaper' ? low : -high)) / 100;
  if (unknown * largest >= margin) return 'the unknown usage could reverse this';
  const { ci, reduction_percent: saved } = figures.metrics.cost_usd;
  if (ci && (seen === 'cheaper' ? ci[1] < 0 : ci[0] > 0)) {
    return `in dollars it cost ${percent(Math.abs(saved!))} ${saved! < 0 ? 'more' : 'less'}`;
  }
  return null;
}

/** An arm that failed at all must show most of its saving where both arms solved, too. */
export function mayBeGivingUp({ solve_rate: rate, metrics, headline }: Figures): boolean {
  if (rate.arm.solved === rate.arm.assessed) return false;
  if (rate.arm.solved === 0 || rate.ci![1] < 0) return true;
  const all = metrics[headline];
  const both = metrics[CONCORDANT[headline]];
  if (both.reduction_percent === null) return rate.delta_points! <= 0;
  if (both.reduction_percent < (all.reduction_percent ?? 0) / 2) return true;
  const shown = both.ci !== null && both.ci[0] > 0;
  return rate.delta_points! < 0 && !(shown && (all.per_solve_reduction_percent ?? 0) > 0);
}

function change(reduction: number): string {
  return `${percent(Math.abs(reduction))} ${reduction < 0 ? 'more' : 'fewer'}`;
}

function between([low, high]: Interval): string {
  if (change(low) === change(high)) return `within 0.1 points of that`;
  if (low >= 0) return `${percent(low)} to ${change(high)}`;
  return high < 0 ? `${percent(-high)} to ${change(low)}` : `${change(low)} to ${change(high)}`;
}

function gaps({ left_out: leftOut, attempted_pairs: due, metrics, headline }: Figures): string {
  const lost = sum(leftOut.map(({ count }) => count)) + metrics[headline].unknown;
  if (lost === 0) return '';
  return due > 0
    ? `; ${number(lost)} of ${plural(due, 'pair')} left out`
    : `; ${plural(lost, 'run')} left out`;
}

function solving({ solve_rate: { baseline, arm, ci, delta_points: delta } }: Figures): string {
  if (ci === null) return ', and nothing checked whether it solved the tasks';
  const score = ({ solved, assessed }: typeof arm): string => `${number(solved)} of ${number(assessed)}`;
  const points = (value: number): string =>
    `${number(Math.abs(value), Math.abs(value) < 0.05 ? 3 : 1)} points`;
  const known =
    ci[1] < 0
      ? `a drop of at least ${points(ci[1])}`
      : ci[0] > 0
        ? `a gain of at least ${points(ci[0])}`
        : `which leaves room for a drop of ${points(ci[0])} in solve rate`;
  return `${delta! < 0 ? ', but solved only' : ' and solved'} ${score(arm)} against ${score(baseline)}, ${known}`;
}

/** The one sentence at the top of a report. */
export function overallVerdict(comparisons: Comparison[]): string {
  if (comparisons.length === 0) return 'No verdict: one arm gives nothing to compare.';
  if (comparisons.length === 1) return comparisons[0]!.verdict.sentence;
  const having = (result: Result): Comparison[] => comparisons.filter((one) => one.verdict.result === result);
  const groups = [having('cheaper'), having('dearer'), having('undecided')].filter(
    (group) => group.length > 0,
  );
  const counts = groups.map((group) => `${number(group.length)} ${group[0]!.verdict.result}`);
  const size = (one: Comparison): number => Math.abs(one.metrics[one.headline].reduction_percent ?? 0);
  const largest = groups[0]!.reduce((best, one) => (size(one) > size(best) ? one : best));
  const where = comparisons.some((one) => one.engine !== largest.engine) ? `on ${largest.engine}, ` : '';
  const detail = largest.verdict.sentence.replace(/^\w+: /, '');
  return `Of ${number(comparisons.length)} comparisons, ${counts.join(', ')}: ${where}${detail}`;
}
