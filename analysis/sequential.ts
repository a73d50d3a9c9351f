import { plural } from '../campaign/text.ts';
import { alphaPerLook, lookRounds } from './boundary.ts';
import { decided } from './gates.ts';
import { normalBound } from './proportions.ts';
import type { Comparison, GateResult, Stop, Subject } from './report-schema.ts';
import type { Results } from './results.ts';
import { analyse } from './study.ts';

export { lookRounds, type Stop };

// A comparison is futile once the chance of each verdict at the last round is below 5%.
const UNLIKELY = normalBound(0.1);

/** Stops only when every comparison and every gate is settled by the rounds up to this one. */
export function look(results: Results, round: number): Stop | null {
  const { frozen } = results.campaign;
  const looks = frozen ? lookRounds(frozen) : [];
  if (!frozen || !looks.includes(round)) return null;
  const attempts = results.attempts.filter((attempt) => attempt.sample <= round);
  if (attempts.some(({ outcome }) => outcome === 'error' || outcome === 'pending' || outcome === 'running')) {
    return null;
  }
  const { comparisons, gates } = analyse({ ...results, attempts }, { brief: true });
  if (comparisons.length === 0 || gates.some((gate) => decided(gate) === null)) return null;
  const bound = normalBound(alphaPerLook(looks, frozen.samples) / comparisons.length);
  const findings: string[] = [];
  for (const comparison of comparisons) {
    const own = gates.filter((gate) => sameSubject(gate, comparison));
    const finding = settle(comparison, own, round / frozen.samples, bound);
    if (finding === null) return null;
    findings.push(`${comparison.arm} against ${comparison.baseline} on ${comparison.engine} ${finding}`);
  }
  return { round, reason: `after ${round} of ${plural(frozen.samples, 'round')}, ${findings.join('; ')}` };
}

function sameSubject(a: Subject, b: Subject): boolean {
  return a.engine === b.engine && a.baseline === b.baseline && a.arm === b.arm;
}

function settle(comparison: Comparison, gates: GateResult[], fraction: number, bound: number): string | null {
  const { verdict, solve_rate: rate } = comparison;
  if (rate.ci && rate.ci[1] < 0) return 'solves less (harm)';
  if (verdict.result === 'dearer') return 'is dearer (harm)';
  if (gates.some((gate) => decided(gate) === false)) return 'cannot pass its gates (futility)';
  // While the arm is behind on solves, the rounds to come are what could show that it does harm.
  if (verdict.result === 'cheaper') return (rate.delta_points ?? 0) < 0 ? null : 'is cheaper (benefit)';
  if (verdict.ci === null) return null;
  const [high, low] = verdict.ci.map((end) => Math.log(1 - end / 100)) as [number, number];
  const shareOfBound = high + low === 0 ? 0 : Math.abs(high + low) / (high - low);
  const futile = shareOfBound < Math.sqrt(fraction) - (UNLIKELY * Math.sqrt(1 - fraction)) / bound;
  return futile ? 'is unlikely to be decided by the remaining rounds (futility)' : null;
}
