/** Attempts arranged by engine, arm and task, in an order that doesn't depend on how the rows were stored. */
import type { Frozen } from '../campaign/frozen.ts';
import { METRICS, type MetricName } from '../campaign/metrics.ts';
import { SCORED } from '../campaign/outcome.ts';
import type { Attempt, Results } from './results.ts';
import { VALUE } from './values.ts';

export interface ArmRuns {
  name: string;
  /** As the campaign asked for them; null where it didn't say. */
  model: string | null;
  effort: string | null;
  attempts: Attempt[];
  /** Each task's attempts, by sample. */
  tasks: Map<string, Attempt[]>;
}

export interface EngineRuns {
  name: string;
  spec: Frozen['engines'][number] | null;
  headline: 'total_tokens' | 'context_tokens';
  /** No model chose the steps, so runs repeat. */
  scripted: boolean;
  /** The metrics that any attempt has a value for. */
  measured: Set<MetricName>;
  tasks: string[];
  arms: Map<string, ArmRuns>;
}

export const isScored = (attempt: Attempt): boolean => SCORED.includes(attempt.outcome);

export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Distinct and in the order of their UTF-8 bytes, which is the same in every locale and in the bootstrap. */
export function distinct(names: Iterable<string | null>): string[] {
  return [...new Set(names)]
    .filter((name) => name !== null)
    .map((name) => ({ name, bytes: Buffer.from(name).toString('latin1') }))
    .sort((a, b) => (a.bytes < b.bytes ? -1 : 1))
    .map(({ name }) => name);
}

export function layOut({ campaign, attempts }: Results): EngineRuns[] {
  const { frozen } = campaign;
  const byEngine = groupBy(attempts, (attempt) => attempt.engine);
  const specs = new Map(frozen?.engines.map((engine) => [engine.name, engine]));
  const armSpecs = new Map(frozen?.arms.map((arm) => [arm.name, arm]));
  return [...new Set([...specs.keys(), ...distinct(byEngine.keys())])].map((name) => {
    const rows = byEngine.get(name) ?? [];
    const spec = specs.get(name) ?? null;
    const measured = new Set(METRICS.filter((metric) => rows.some((row) => VALUE[metric](row) !== null)));
    const estimated = spec
      ? spec.kind === 'script'
      : measured.has('context_tokens') && !measured.has('total_tokens');
    const tasks = distinct(rows.map((row) => row.task));
    const ranks = new Map(tasks.map((task, rank) => [task, rank]));
    const byArm = groupBy(rows, (row) => row.arm);
    const names = new Set([campaign.baseline, ...armSpecs.keys(), ...distinct(byArm.keys())]);
    const arms = [...names].map((arm): [string, ArmRuns] => {
      const override = armSpecs.get(arm)?.engines[name];
      const ordered = [...groupBy(byArm.get(arm) ?? [], (row) => row.task)].sort(
        ([a], [b]) => ranks.get(a)! - ranks.get(b)!,
      );
      const runs: ArmRuns = {
        name: arm,
        model: override?.model ?? (spec && 'model' in spec ? spec.model : null),
        effort: override?.effort ?? (spec && 'effort' in spec ? spec.effort : null),
        attempts: ordered.flatMap(([, samples]) => samples.sort((a, b) => a.sample - b.sample)),
        tasks: new Map(ordered),
      };
      return [arm, runs];
    });
    return {
      name,
      spec,
      headline: estimated ? 'context_tokens' : 'total_tokens',
      scripted: spec?.kind === 'script' || campaign.kind === 'rehearsal',
      measured,
      tasks,
      arms: new Map(arms),
    };
  });
}
