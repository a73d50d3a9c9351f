import { stringify } from 'csv-stringify/sync';
import { withoutPaths } from '../../analysis/arms.ts';
import type { Attempt, Results } from '../../analysis/results.ts';
import { VALUE } from '../../analysis/values.ts';
import { inline } from '../text.ts';
import { guard } from './formulas.ts';
import { KEYS, NUMBERS, TEXTS } from './run.ts';

const COLUMNS = [...new Set(['campaign', ...KEYS, ...Object.keys(NUMBERS), ...TEXTS, 'paired'])];

export const byText = (a: string, b: string): number => Number(a > b) - Number(a < b);

/** The baseline's rows come first, which is how an import knows it. Unknown is an empty cell. */
export function writeCsv({ campaign, attempts }: Results): string {
  const later = (attempt: Attempt): number => Number(attempt.arm !== campaign.baseline);
  const rows = attempts
    .toSorted(
      (a, b) =>
        later(a) - later(b) ||
        byText(a.arm, b.arm) ||
        byText(a.engine, b.engine) ||
        byText(a.task, b.task) ||
        a.sample - b.sample,
    )
    .map((attempt) => ({
      ...attempt,
      campaign: campaign.name,
      paired: campaign.paired,
      reason: attempt.reason && withoutPaths(attempt.reason),
      uncached_input_tokens: VALUE.uncached_input_tokens(attempt),
      total_tokens: VALUE.total_tokens(attempt),
    }));
  const cast = { string: (text: string) => guard(inline(text)), boolean: String };
  return stringify(rows, { header: true, columns: COLUMNS, cast });
}
