import type { Amount } from './frozen.ts';

const UNITS = ['usd', 'tokens'] as const;
/** A budget split evenly must still fit after rounding. */
const SLACK = 1e-9;

/** How many more tries the budget can cover at their cap, beside those already reserved. */
export function roomForTries(budget: Amount, charged: Amount, cap: Amount, reserved: number): number {
  const rooms = UNITS.map((unit) => {
    const [limit, each] = [budget[unit], cap[unit]];
    if (limit === null || each === null) return Infinity;
    return Math.floor((limit - (charged[unit] ?? 0)) / each + SLACK) - reserved;
  });
  return Math.max(0, Math.min(...rooms));
}

/** What a try counts for against the budget. With a part unknown, it is never less than its reservation. */
export function chargeOf(parts: readonly (number | null)[], cap: number | null): number {
  const known = parts.reduce<number>((sum, part) => sum + (part ?? 0), 0);
  return parts.includes(null) ? Math.max(known, cap ?? 0) : known;
}

export function describeAmount(amount: Amount): string {
  const usd =
    amount.usd === null ? [] : [`$${amount.usd.toFixed(amount.usd > 0 && amount.usd < 0.1 ? 4 : 2)}`];
  const tokens =
    amount.tokens === null ? [] : [`${Math.round(amount.tokens).toLocaleString('en-US')} tokens`];
  return [...usd, ...tokens].join(', ');
}
