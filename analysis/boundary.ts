/** The group-sequential design. It follows from the frozen campaign alone, so it is fixed before the start. */
import jStat from 'jstat';
import type { Frozen } from '../campaign/frozen.ts';
import { ALPHA } from './intervals.ts';

const LOOK_AT_PERCENT = [20, 30, 40, 50, 70];
// Fewer pairs give no interval, or one so wide that the look would only cost power.
const LEAST_PAIRS = 5;
const GRID = 60;

type Design = Pick<Frozen, 'stop_early' | 'samples'> & Record<'arms' | 'tasks', unknown[]>;

/** The rounds after which to look. A round is one sample of every engine and task; the last is no look. */
export function lookRounds(frozen: Design): number[] {
  if (!frozen.stop_early || frozen.arms.length < 2) return [];
  const rounds = LOOK_AT_PERCENT.map((percent) => Math.ceil((percent * frozen.samples) / 100));
  return [...new Set(rounds)].filter(
    (round) => round < frozen.samples && round * frozen.tasks.length >= LEAST_PAIRS,
  );
}

const levels = new Map<string, number>();

/** Pocock's design: the error rate to allow at each look, and at the end, for 5% over them all. */
export function alphaPerLook(looks: number[], samples: number): number {
  if (looks.length === 0) return ALPHA;
  const key = `${looks} ${samples}`;
  if (!levels.has(key)) {
    const fractions = [...looks.map((round) => round / samples), 1];
    let [low, high] = [1.9, 3];
    while (high - low > 1e-4) {
      const bound = (low + high) / 2;
      if (1 - neverCrosses(fractions, bound) > ALPHA) low = bound;
      else high = bound;
    }
    levels.set(key, 2 * jStat.normal.cdf(-high, 0, 1));
  }
  return levels.get(key)!;
}

/** The chance that Brownian motion is within `bound` standard deviations at each time, by Simpson's rule. */
function neverCrosses(times: number[], bound: number): number {
  let points = [{ at: 0, mass: 1 }];
  for (const [look, time] of times.entries()) {
    const sd = Math.sqrt(time - (times[look - 1] ?? 0));
    const step = (2 * bound * Math.sqrt(time)) / GRID;
    const before = points;
    points = Array.from({ length: GRID + 1 }, (_, i) => {
      const at = (i - GRID / 2) * step;
      const density = before.reduce((all, from) => all + from.mass * jStat.normal.pdf(at, from.at, sd), 0);
      const weight = i === 0 || i === GRID ? 1 : i % 2 === 1 ? 4 : 2;
      return { at, mass: (density * weight * step) / 3 };
    });
  }
  return points.reduce((all, { mass }) => all + mass, 0);
}
