/** Which comparisons a campaign makes, at what error rate, and what its gates say of them. */
import { InputError } from '../campaign/errors.ts';
import { METRICS, type MetricName } from '../campaign/metrics.ts';
import { BOOTSTRAP_LABELS } from './bootstrap.ts';
import { alphaPerLook, lookRounds } from './boundary.ts';
import { compare, type Method } from './comparison.ts';
import { gatedSubjects, judgeGates } from './gates.ts';
import { layOut, type EngineRuns } from './layout.ts';
import type { Comparison, GateResult, Subject } from './report-schema.ts';
import type { Results } from './results.ts';
import { sum } from './values.ts';

export interface Options {
  baseline?: string;
  arm?: string;
  /** Leaves out `ci_bootstrap` and each arm's `tasks`, which are most of the work where tasks are many. */
  brief?: boolean;
}

export interface Study {
  engines: EngineRuns[];
  comparisons: Comparison[];
  gates: GateResult[];
  looks: number[];
  alpha: number;
}

/** Tasks times comparisons. Past this, only the labelled metrics and the headline are bootstrapped. */
const BOOTSTRAP_EVERY_METRIC = 1000;

const keyOf = ({ engine, baseline, arm }: Subject): string => JSON.stringify([engine, baseline, arm]);

export function analyse(results: Results, options: Options): Study {
  const { frozen, baseline, paired } = results.campaign;
  const engines = layOut(results);
  const byName = new Map(engines.map((engine) => [engine.name, engine]));
  const arms = [...new Set(engines.flatMap((engine) => [...engine.arms.keys()]))];
  const exists = (subject: Subject): boolean =>
    [subject.baseline, subject.arm].every((arm) => byName.get(subject.engine)?.arms.has(arm));
  const distinctSubjects = (subjects: Subject[]): Subject[] => [
    ...new Map(
      subjects.filter((one) => one.arm !== one.baseline && exists(one)).map((one) => [keyOf(one), one]),
    ).values(),
  ];
  const against = (one: string, others: string[]): Subject[] =>
    engines.flatMap(({ name }) => others.map((arm) => ({ engine: name, baseline: one, arm })));

  const gated = gatedSubjects(frozen?.gates ?? {}, [...byName.keys()], arms, baseline);
  const planned = distinctSubjects([...against(baseline, arms), ...gated]);
  const shown = checkChoice(options, arms, baseline)
    ? distinctSubjects(
        against(options.baseline ?? baseline, options.arm === undefined ? arms : [options.arm]),
      )
    : planned;

  // Imported rows have no design, but skipped ones show that they had a stopping rule.
  const design = frozen ?? {
    stop_early: results.attempts.some(({ outcome }) => outcome === 'skipped'),
    samples: results.campaign.samples,
    arms,
    tasks: engines[0]?.tasks ?? [],
  };
  const looks = lookRounds(design);
  const cells = sum(shown.map(({ engine }) => byName.get(engine)!.tasks.length));
  const labelled = [...Object.keys(BOOTSTRAP_LABELS), 'context_tokens'] as MetricName[];
  const method: Method = {
    paired,
    alpha: alphaPerLook(looks, design.samples),
    // Picking one comparison afterwards must not make its verdict easier to reach.
    family: Math.max(1, distinctSubjects([...planned, ...shown]).length),
    bootstrapped: options.brief ? [] : cells > BOOTSTRAP_EVERY_METRIC ? labelled : METRICS,
  };
  const made = new Map(shown.map((one) => [keyOf(one), compare(byName.get(one.engine)!, one, method)]));
  const gates = gated.flatMap((subject) => {
    const comparison = exists(subject)
      ? (made.get(keyOf(subject)) ??
        compare(byName.get(subject.engine)!, subject, { ...method, bootstrapped: [] }))
      : null;
    return judgeGates(frozen!.gates, subject, comparison);
  });
  return { engines, comparisons: [...made.values()], gates, looks, alpha: method.alpha };
}

/** Whether the options choose the comparisons. */
function checkChoice({ baseline, arm }: Options, arms: string[], usual: string): boolean {
  for (const name of [baseline, arm]) {
    if (name !== undefined && !arms.includes(name)) {
      throw new InputError(`The campaign has no arm named "${name}". Its arms are: ${arms.join(', ')}.`);
    }
  }
  if (arm === (baseline ?? usual)) {
    throw new InputError(`"${arm}" is the baseline too. Name another arm with --arm, or another --baseline.`);
  }
  return baseline !== undefined || arm !== undefined;
}
