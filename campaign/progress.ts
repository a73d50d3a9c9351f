import { OUTCOMES, type Outcome } from './outcome.ts';

/** `halted`: stopped by a cause that needs the user. `finished`: nothing is left that may run. */
export type State = 'running' | 'paused' | 'cancelled' | 'halted' | 'finished';

/** The answer to the `progress` query, and what `status` prints. */
export interface Progress extends Record<Outcome, number> {
  campaign: string;
  state: State;
  reason: string | null;
  attempts: number;
  /** Charged to the budget: every try, with unknown usage at its reservation. */
  spent_usd: number | null;
  spent_tokens: number;
  /** How many tries were charged for usage that is unknown. */
  unknown_tries: number;
}

export function unfinished(counts: Record<Outcome, number>): number {
  return counts.error + counts.invalid + counts.pending + counts.running;
}

export function noProgress(): Progress {
  const counts = Object.fromEntries(OUTCOMES.map((outcome) => [outcome, 0])) as Record<Outcome, number>;
  return {
    campaign: '',
    state: 'running',
    reason: 'starting',
    attempts: 0,
    ...counts,
    spent_usd: 0,
    spent_tokens: 0,
    unknown_tries: 0,
  };
}
