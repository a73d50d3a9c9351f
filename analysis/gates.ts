import type { Gates } from '../campaign/gates.ts';
import { METRICS } from '../campaign/metrics.ts';
import { plural } from '../campaign/text.ts';
import type { Comparison, GateResult, Interval, Subject } from './report-schema.ts';
import { sum } from './values.ts';
import { GIVING_UP, mayBeGivingUp } from './verdict.ts';

type Rule = Pick<GateResult, 'metric' | 'rule' | 'threshold'>;

function rulesOf(gates: Gates): Rule[] {
  return [...METRICS, 'solve_rate' as const].flatMap((metric) =>
    Object.entries(gates[metric] ?? {}).map(([rule, threshold]) => ({ metric, rule, threshold }) as Rule),
  );
}

/** The comparisons that must pass. A lone arm is set against itself, which serves its solve rate. */
export function gatedSubjects(gates: Gates, engines: string[], arms: string[], baseline: string): Subject[] {
  if (rulesOf(gates).length === 0) return [];
  const baselines = gates.baselines ?? [baseline];
  const chosen = gates.arms ?? arms.filter((arm) => !baselines.includes(arm));
  const pairs = chosen.flatMap((arm) =>
    baselines.filter((one) => one !== arm).map((one) => ({ baseline: one, arm })),
  );
  const lone = baselines.map((one) => ({ baseline: one, arm: one }));
  return (gates.engines ?? engines).flatMap((engine) =>
    (pairs.length > 0 ? pairs : lone).map((pair) => ({ engine, ...pair })),
  );
}

/** `comparison` is null where the campaign lacks the subject's engine or one of its arms. */
export function judgeGates(gates: Gates, subject: Subject, comparison: Comparison | null): GateResult[] {
  return rulesOf(gates).map((rule) => {
    const absent = !comparison
      ? 'the campaign has no such comparison'
      : subject.arm === subject.baseline && rule.rule !== 'min_percent'
        ? 'there is no other arm to compare with'
        : null;
    if (absent) return { ...subject, ...rule, value: null, ci: null, passed: false, missing: absent };
    const { value, ci } = reading(rule, comparison!);
    const missing = missingData(rule, comparison!, value);
    return { ...subject, ...rule, value, ci, passed: missing === null && meets(rule, value!), missing };
  });
}

function reading(
  { metric, rule }: Rule,
  comparison: Comparison,
): { value: number | null; ci: Interval | null } {
  if (metric === 'solve_rate') {
    const { arm, delta_points: delta, ci } = comparison.solve_rate;
    if (rule === 'min_percent') return { value: arm.percent, ci: arm.ci };
    return { value: delta === null ? null : 0 - delta, ci: ci && [0 - ci[1], 0 - ci[0]] };
  }
  const { median_percent: overhead, ci: ofOverhead } = comparison.wall_overhead;
  if (rule === 'max_overhead_percent') return { value: overhead, ci: ofOverhead };
  const { reduction_percent: reduction, ci } = comparison.metrics[metric];
  return { value: rule === 'min_reduction_percent' ? reduction : (ci?.[0] ?? null), ci };
}

function missingData({ metric, rule }: Rule, comparison: Comparison, value: number | null): string | null {
  const lost = sum(comparison.left_out.map(({ count }) => count));
  if (lost > 0) return `${plural(lost, 'pair')} left out`;
  const figures = metric === 'solve_rate' ? null : comparison.metrics[metric];
  if (figures?.unknown) return `unknown in ${plural(figures.unknown, 'pair')}`;
  const solvedFewer = (comparison.solve_rate.delta_points ?? 0) < 0;
  if (figures && rule.startsWith('min_') && solvedFewer && mayBeGivingUp(comparison)) return GIVING_UP;
  if (value !== null) return null;
  return rule === 'min_lower_bound_percent' ? 'too little data for an interval' : 'nothing was measured';
}

// 100 * (1 - 90 / 100) is 9.999999999999998, and must pass a gate of 10.
const ROUNDING = 1e-9;

function meets({ rule, threshold }: Rule, value: number): boolean {
  return rule.startsWith('max_') ? value <= threshold + ROUNDING : value >= threshold - ROUNDING;
}

/** What the gate's whole interval says: true or false where it lies on one side of the threshold. */
export function decided(gate: GateResult): boolean | null {
  if (gate.ci === null) return null;
  const [low, high] = [meets(gate, gate.ci[0]), meets(gate, gate.ci[1])];
  return low === high ? low : null;
}
