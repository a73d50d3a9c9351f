export const OUTCOMES = [
  'solved',
  'failed',
  'unassessed',
  'invalid',
  'error',
  'pending',
  'running',
  'skipped',
] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** The outcomes that enter pairs, and are never run again. */
export const SCORED: readonly Outcome[] = ['solved', 'failed', 'unassessed'];

/** Why the provider, or the CLI on its behalf, gave no answer. */
export type Failure =
  | 'rate_limit'
  | 'outage' // 5xx, overload, a refused or cut connection
  | 'auth'
  | 'quota'
  | 'context' // the agent filled its own context window
  | 'request'; // any other 4xx: an unknown model, a bad setting

/** One of the agent's own limits. Reaching it is a fair go, and `failed`. */
export type Limit = 'time' | 'tokens' | 'context' | 'turns' | 'memory' | 'processes' | 'output' | 'patch';

/** A finding about a try. `effect` is the outcome it forces; a `note` forces none. */
export interface Issue {
  stage: string;
  reason: string;
  effect: 'pending' | 'error' | 'invalid' | 'failed' | 'note';
}

/** The gravest effect wins: a try without a fair go can't fail, and one that can't be trusted can't solve. */
export function outcomeOf(issues: readonly Issue[], assessed: boolean): Outcome {
  for (const effect of ['pending', 'error', 'invalid', 'failed'] as const) {
    if (issues.some((issue) => issue.effect === effect)) return effect;
  }
  return assessed ? 'solved' : 'unassessed';
}
