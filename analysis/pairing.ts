import { groupBy, isScored, type ArmRuns, type EngineRuns } from './layout.ts';
import type { Comparison } from './report-schema.ts';
import type { Attempt } from './results.ts';

/** One task's scored attempts. Where the runs are paired, equal indexes are a pair. */
export interface Sides {
  task: string;
  baseline: Attempt[];
  arm: Attempt[];
}

export interface Matched {
  paired: boolean;
  tasks: Sides[];
  leftOut: Comparison['left_out'];
}

export const OTHER_MODEL = 'different models answered';

/** The `pairs` view follows the same rule: db/migrations/002_pairs.sql. */
export function match(engine: EngineRuns, baseline: ArmRuns, arm: ArmRuns, paired: boolean): Matched {
  const reasons: string[] = [];
  const take = paired ? takePairs : takeRuns;
  const tasks = engine.tasks
    .map((task) => take(task, baseline, arm, reasons))
    .filter((sides) => sides.arm.length > 0);
  const leftOut = [...groupBy(reasons, (reason) => reason)].map(([reason, all]) => ({
    reason,
    count: all.length,
  }));
  return { paired, tasks, leftOut };
}

function takePairs(task: string, baseline: ArmRuns, arm: ArmRuns, reasons: string[]): Sides {
  const sides: Sides = { task, baseline: [], arm: [] };
  const sameModel = baseline.model !== null && baseline.model === arm.model;
  for (const [b, a] of bySample(baseline.tasks.get(task) ?? [], arm.tasks.get(task) ?? [])) {
    if (b?.outcome === 'skipped' || a?.outcome === 'skipped') continue;
    if (!b || !isScored(b)) reasons.push(`${baseline.name} ${b?.outcome ?? 'missing'}`);
    else if (!a || !isScored(a)) reasons.push(`${arm.name} ${a?.outcome ?? 'missing'}`);
    else if (sameModel && b.model !== null && a.model !== null && b.model !== a.model)
      reasons.push(OTHER_MODEL);
    else {
      sides.baseline.push(b);
      sides.arm.push(a);
    }
  }
  return sides;
}

/** Merges two lists that are sorted by sample. */
function bySample(first: Attempt[], second: Attempt[]): [Attempt | undefined, Attempt | undefined][] {
  const merged: [Attempt | undefined, Attempt | undefined][] = [];
  for (let i = 0, j = 0; i < first.length || j < second.length;) {
    const sample = Math.min(first[i]?.sample ?? Infinity, second[j]?.sample ?? Infinity);
    merged.push([
      first[i]?.sample === sample ? first[i++] : undefined,
      second[j]?.sample === sample ? second[j++] : undefined,
    ]);
  }
  return merged;
}

function takeRuns(task: string, baseline: ArmRuns, arm: ArmRuns, reasons: string[]): Sides {
  const scored = (side: ArmRuns): Attempt[] => {
    const runs = side.tasks.get(task) ?? [];
    for (const run of runs) if (!isScored(run)) reasons.push(`${side.name} ${run.outcome}`);
    return runs.filter(isScored);
  };
  const sides = { task, baseline: scored(baseline), arm: scored(arm) };
  if (sides.baseline.length > 0 && sides.arm.length > 0) return sides;
  for (const run of [...sides.baseline, ...sides.arm]) reasons.push(`only ${run.arm} ran the task`);
  return { task, baseline: [], arm: [] };
}

/** The pairs that pass a test; unpaired, the runs that pass it beside themselves. */
export function narrow(matched: Matched, keep: (baseline: Attempt, arm: Attempt) => boolean): Matched {
  const tasks = matched.tasks.map(({ task, baseline, arm }) => ({
    task,
    baseline: baseline.filter((run, i) => keep(run, matched.paired ? arm[i]! : run)),
    arm: arm.filter((run, i) => keep(matched.paired ? baseline[i]! : run, run)),
  }));
  return { ...matched, tasks: tasks.filter((sides) => sides.baseline.length > 0 && sides.arm.length > 0) };
}

export function countPairs({ paired, tasks }: Matched): number {
  return paired ? tasks.reduce((count, sides) => count + sides.arm.length, 0) : 0;
}

export function countSolved(attempts: readonly Attempt[]): number {
  return attempts.reduce((count, attempt) => count + Number(attempt.outcome === 'solved'), 0);
}
