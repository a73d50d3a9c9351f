/** The published shape of `report --format json`. The report path imports only its types, so loads no zod. */
import { z } from 'zod';
import { METRICS } from '../campaign/metrics.ts';
import { OUTCOMES } from '../campaign/outcome.ts';

const count = z.int().min(0);
const figure = z.number().nullable();
const metricName = z.enum(METRICS);
const headline = z.enum(['total_tokens', 'context_tokens']).describe('The metric that the verdict is about');
const interval = z
  .tuple([z.number(), z.number()])
  .nullable()
  .describe('[low, high] at 95%, or null where the data give none');
const subject = { engine: z.string(), baseline: z.string(), arm: z.string() };

const distribution = z.strictObject({
  runs: count.describe('Scored attempts with a known value'),
  sum: figure.describe('Null where a scored attempt has no value'),
  per_solve: figure.describe('The sum, failures included, over the number solved'),
  mean: z.number(),
  median: z.number().describe('Of an even count, the mean of the middle two'),
  p95: z.number().describe('Nearest rank'),
  min: z.number(),
  max: z.number(),
  variance: figure.describe('Divided by n - 1'),
  population_variance: z.number().describe('Divided by n'),
});

const group = z.strictObject({
  outcomes: z.record(z.enum(OUTCOMES), count),
  solve_rate_percent: figure.describe('Solved, of solved and failed'),
  metrics: z.partialRecord(metricName, distribution).describe('A metric with no known value is absent'),
});

const armSummary = group.extend({
  engine: z.string(),
  arm: z.string(),
  limit_stops: z.record(z.string(), count).describe('Scored attempts that ended at each limit'),
  retried: count.describe('Attempts that took more than one try'),
  cli_gap: z
    .strictObject({ attempts: count, tokens: z.number() })
    .nullable()
    .describe("Where the CLI's own total differs: how often, and the meter's total less the CLI's"),
  tools: z.strictObject({
    servers: z
      .array(z.strictObject({ name: z.string(), tools: z.array(z.string()).nullable() }))
      .nullable()
      .describe('As declared. Null tools means all of them'),
    denied_commands: z.array(z.string()),
    hosted: z.array(z.string()),
    observed: z.array(z.string()).nullable(),
    catalogs: z.record(z.string(), z.unknown()).describe("Each server's catalog receipt. Not usage"),
  }),
  tasks: z.array(group.extend({ task: z.string() })),
});

const reduction = z.strictObject({
  baseline: figure.describe("The sum over pairs; unpaired, the sum of each task's mean"),
  arm: figure,
  reduction_percent: figure.describe('100 * (1 - arm / baseline)'),
  ci: interval.describe('For these tasks'),
});

const metric = reduction.extend({
  pairs: count,
  unknown: count.describe('Scored pairs (unpaired: runs) left out because a value is unknown'),
  ci_new_tasks: interval.describe('For tasks like these'),
  ci_bootstrap: interval.describe('The task bootstrap, for comparison with other studies. Too narrow'),
  delta: z
    .strictObject({ median: z.number(), min: z.number(), max: z.number() })
    .nullable()
    .describe('Arm less baseline, over pairs'),
  per_solve_reduction_percent: figure,
});

const solves = z.strictObject({ solved: count, assessed: count, percent: figure, ci: interval });
const ordered = reduction.extend({ pairs: count });

const comparison = z.strictObject({
  ...subject,
  headline,
  pairs: count.describe('Valid pairs; 0 where the runs are unpaired'),
  attempted_pairs: count.describe('Pairs that were due, valid or not'),
  left_out: z.array(z.strictObject({ reason: z.string(), count })),
  verdict: z.strictObject({
    result: z.enum(['cheaper', 'dearer', 'undecided']),
    ci: interval.describe("The headline's interval, corrected for the number of comparisons"),
    sentence: z.string(),
  }),
  solve_rate: z.strictObject({ baseline: solves, arm: solves, delta_points: figure, ci: interval }),
  metrics: z.record(metricName, metric),
  wall_overhead: z
    .strictObject({ median_percent: figure, ci: interval })
    .describe('Extra agent time in the median pair; of an even count, the lower middle'),
  order: z
    .strictObject({ arm_first: ordered, baseline_first: ordered })
    .nullable()
    .describe('The headline, by which of the two ran first'),
  tasks: z.array(
    z.strictObject({
      task: z.string(),
      pairs: count,
      baseline_solved: count,
      arm_solved: count,
      metrics: z.partialRecord(metricName, reduction),
    }),
  ),
  notes: z.array(z.string()),
});

const gate = z.strictObject({
  ...subject,
  metric: z.enum([...METRICS, 'solve_rate']),
  rule: z.enum([
    'min_reduction_percent',
    'min_lower_bound_percent',
    'max_overhead_percent',
    'min_percent',
    'max_drop_points',
  ]),
  threshold: z.number(),
  value: figure,
  ci: interval.describe('Of the quantity that the gate bounds'),
  passed: z.boolean(),
  missing: z.string().nullable().describe('The missing data that failed the gate'),
});

const stop = z.strictObject({ round: count, reason: z.string() });

const enginePins = z.strictObject({
  engine: z.string(),
  kind: z.string().nullable(),
  headline,
  estimated: z.boolean().describe('Its tokens are estimates, and no provider reported them'),
  tokenizer: z.string().nullable(),
  cli_versions: z.array(z.string()),
  arms: z.array(
    z.strictObject({
      arm: z.string(),
      model: z.string().nullable().describe('As asked for'),
      effort: z.string().nullable(),
      answered_by: z.array(z.string()),
      fingerprints: z.array(z.string()),
    }),
  ),
});

export const reportSchema = z
  .strictObject({
    schema_version: z.literal(1),
    campaign: z.string(),
    kind: z.enum(['paid', 'rehearsal', 'scripted', 'imported']),
    rehearsal: z.boolean().describe('A stand-in model answered, so this is no evidence about a real one'),
    verdict: z.string(),
    notes: z.array(z.string()).describe('What a reader must know before trusting the figures'),
    paired: z.boolean(),
    baseline: z.string(),
    samples: count,
    grading: count,
    exploratory: z.array(z.string()),
    sequential: z
      .strictObject({ looks: z.array(count), level_percent: z.number(), stopped: stop.nullable() })
      .nullable()
      .describe('With stop_early: the rounds looked at, and the level per look that gives 95% over all'),
    outcomes: z.record(z.enum(OUTCOMES), count),
    spend: z
      .strictObject({
        tries: count,
        tokens: figure,
        usd: figure,
        unknown_tries: count,
        known_tokens: count,
        known_usd: z.number(),
      })
      .describe('Over every try. A total with an unknown part is null, and at least its known part'),
    comparisons: z.array(comparison),
    gates: z.array(gate),
    arms: z.array(armSummary),
    left_out: z.array(
      z.strictObject({
        engine: z.string(),
        arm: z.string(),
        outcome: z.enum(OUTCOMES),
        reason: z.string().nullable(),
        attempts: z.array(z.strictObject({ task: z.string(), sample: z.int() })),
      }),
    ),
    pins: z.strictObject({
      steelyard_version: z.string(),
      corpora: z.array(
        z.strictObject({ repo: z.string().nullable().describe('Null for a local one'), sha: z.string() }),
      ),
      sandbox: z.string().nullable(),
      hosts: count,
      engines: z.array(enginePins),
      source: z.unknown().describe('What an import knows about where its runs came from'),
    }),
  })
  .meta({ title: 'Steelyard report' });

export type Report = z.infer<typeof reportSchema>;
export type Comparison = z.infer<typeof comparison>;
export type Metric = z.infer<typeof metric>;
export type Reduction = z.infer<typeof reduction>;
export type ArmSummary = z.infer<typeof armSummary>;
export type Group = z.infer<typeof group>;
export type Distribution = z.infer<typeof distribution>;
export type GateResult = z.infer<typeof gate>;
export type EnginePins = z.infer<typeof enginePins>;
export type Stop = z.infer<typeof stop>;
export type Interval = [number, number];
export type Subject = Pick<Comparison, 'engine' | 'baseline' | 'arm'>;
