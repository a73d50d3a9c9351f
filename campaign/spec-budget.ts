import { describeAmount, roomForTries } from './budget.ts';
import type { Amount, Frozen } from './frozen.ts';
import type { Place } from './spec-place.ts';
import type { CampaignSpec } from './spec.ts';
import { plural } from './text.ts';

export type Money = Pick<Frozen, 'budget' | 'per_attempt'>;

export const NO_AMOUNT: Amount = { usd: null, tokens: null };
export const FREE: Money = { budget: NO_AMOUNT, per_attempt: NO_AMOUNT };

export function paidAttempts(frozen: Pick<Frozen, 'engines' | 'arms' | 'tasks' | 'samples'>): number {
  const engines = frozen.engines.filter(({ kind }) => kind !== 'script');
  return engines.length * frozen.tasks.length * frozen.arms.length * frozen.samples;
}

/** Rounded down, to a token or a millionth of a dollar, so that the shares of all attempts fit in the budget. */
export function evenShare({ usd, tokens }: Amount, attempts: number): Amount {
  return {
    usd: usd && Math.floor(Math.round(usd * 1e6) / attempts) / 1e6,
    tokens: tokens && Math.floor(tokens / attempts),
  };
}

export function times({ usd, tokens }: Amount, count: number): Amount {
  return { usd: usd && usd * count, tokens: tokens && tokens * count };
}

/** The budget and caps of a paid campaign. */
export function moneyOf(spec: CampaignSpec['budget'], place: Place, attempts: number, arms: number): Money {
  if (!spec?.usd && !spec?.tokens) {
    // A faulty budget has been reported already.
    if (spec || place.value === undefined) {
      const advice = 'Add `budget: { usd: 20 }` or `budget: { tokens: 5000000 }`, or pass --rehearse.';
      place.fault(`expected \`usd\` or \`tokens\` for a paid campaign, got neither. ${advice}`);
    }
    return FREE;
  }
  const budget = { usd: spec.usd ?? null, tokens: spec.tokens ?? null };
  const cap = { ...evenShare(budget, attempts), ...spec.per_attempt };
  const got = describeAmount(budget);
  if (cap.usd === 0 || cap.tokens === 0) {
    place.fault(`expected something for each of ${attempts} attempts, got ${got}. Raise it.`);
  } else if (roomForTries(budget, NO_AMOUNT, cap, 0) < arms) {
    const block = `${describeAmount(times(cap, arms))}, the caps of one block's ${plural(arms, 'arm')}`;
    place.fault(`expected at least ${block}, got ${got}. Raise it, or lower \`per_attempt\`.`);
  }
  return { budget, per_attempt: cap };
}
