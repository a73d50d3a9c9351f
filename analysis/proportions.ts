import jStat from 'jstat';
import type { Interval } from './report-schema.ts';

export const normalBound = (alpha: number): number => jStat.normal.inv(1 - alpha / 2, 0, 1);

export interface Solves {
  solved: number;
  assessed: number;
}

/** Wilson's score interval, in percent. */
export function rateInterval({ solved, assessed }: Solves, alpha: number): Interval | null {
  if (assessed === 0) return null;
  const z = normalBound(alpha);
  const centre = solved + z ** 2 / 2;
  const half = z * Math.sqrt((solved * (assessed - solved)) / assessed + z ** 2 / 4);
  const scale = 100 / (assessed + z ** 2);
  return [solved === 0 ? 0 : (centre - half) * scale, solved === assessed ? 100 : (centre + half) * scale];
}

/**
 * Newcombe's hybrid score interval for the arm's rate less the baseline's, in points. `both` is the number
 * of pairs that both solved, or null for unpaired runs. It stays wide where every attempt solved.
 */
export function differenceInterval(
  baseline: Solves,
  arm: Solves,
  both: number | null,
  alpha: number,
): Interval | null {
  const ofBaseline = rateInterval(baseline, alpha);
  const ofArm = rateInterval(arm, alpha);
  if (!ofBaseline || !ofArm) return null;
  const b = (100 * baseline.solved) / baseline.assessed;
  const a = (100 * arm.solved) / arm.assessed;
  const phi = both === null ? 0 : correlation(baseline.solved, arm.solved, both, arm.assessed);
  const reach = (x: number, y: number): number => Math.sqrt(x ** 2 - 2 * phi * x * y + y ** 2);
  return [a - b - reach(a - ofArm[0], ofBaseline[1] - b), a - b + reach(ofArm[1] - a, b - ofBaseline[0])];
}

function correlation(first: number, second: number, both: number, pairs: number): number {
  const margins = first * (pairs - first) * second * (pairs - second);
  if (margins === 0) return 0;
  const cross = both * pairs - first * second;
  // The continuity correction keeps pairs that all agree from giving an interval of no width.
  return (cross > 0 ? Math.max(0, cross - pairs / 2) : cross) / Math.sqrt(margins);
}

/** The sign test's interval for a median: exact for any distribution, and null below six values at 95%. */
export function medianInterval(sorted: ArrayLike<number>, alpha: number): Interval | null {
  const n = sorted.length;
  let logMass = -n * Math.LN2;
  let tail = Math.exp(logMass);
  let rank = 0;
  while (tail <= alpha / 2) {
    rank++;
    logMass += Math.log((n - rank + 1) / rank);
    tail += Math.exp(logMass);
  }
  return rank === 0 ? null : [sorted[rank - 1]!, sorted[n - rank]!];
}
