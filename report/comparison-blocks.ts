import type { Comparison, Reduction } from '../analysis/report-schema.ts';
import { dollars, number, percent, span, UNKNOWN } from '../analysis/wording.ts';
import { CONCORDANT, isEstimate, METRICS, type MetricName } from '../campaign/metrics.ts';
import { plural } from '../campaign/text.ts';
import { details, heading, list, paragraph, table, type Block } from './document.ts';

const MAIN_METRICS: readonly MetricName[] = [
  'total_tokens',
  'uncached_input_tokens',
  'output_tokens',
  'cost_usd',
  'context_tokens',
  'visible_bytes',
  'tool_calls',
  'agent_ms',
];
const TASKS_IN_BRIEF = 12;

export function labelOf(name: MetricName): string {
  return isEstimate(name) ? `${name} (est.)` : name;
}

export function amount(name: MetricName, value: number | null, decimals = 0): string {
  return name === 'cost_usd' ? dollars(value) : number(value, decimals);
}

/** A figure that depends on the host stands only on a line that names its metric: drift.ts relies on that. */
export function comparisonBlocks(comparison: Comparison, alone: boolean, full: boolean): Block[] {
  const { engine, baseline, arm, metrics, pairs } = comparison;
  const decimals = full ? 2 : 1;
  const known = METRICS.filter((name) => metrics[name].baseline !== null);
  const cells = (name: MetricName, figures: Reduction): string[] => [
    amount(name, figures.baseline),
    amount(name, figures.arm),
    percent(figures.reduction_percent, decimals),
    span(figures.ci, decimals),
  ];
  const head = [baseline, arm, 'reduction', '95% interval'];
  const overall = (names: MetricName[]): Block[] =>
    table(
      1,
      ['metric', ...head, 'on new tasks'],
      names.map((name) => [
        labelOf(name),
        ...cells(name, metrics[name]),
        span(metrics[name].ci_new_tasks, decimals),
      ]),
    );
  const blocks = [
    heading(`${arm} against ${baseline} on ${engine}${pairs > 0 ? `, ${plural(pairs, 'pair')}` : ''}`),
    ...(alone ? [] : [paragraph(comparison.verdict.sentence)]),
    ...overall(known.filter((name) => MAIN_METRICS.includes(name))),
    ...list(remarks(comparison)),
  ];
  const { headline, tasks } = comparison;
  if (tasks.length > 1 && tasks.length <= TASKS_IN_BRIEF && known.includes(headline)) {
    const rows = tasks.map(({ task, metrics: own }) => [task, ...cells(headline, own[headline]!)]);
    blocks.push(...table(1, [`${labelOf(headline)} by task`, ...head], rows));
  }
  if (!full) return blocks;
  const byTask = tasks.flatMap(({ task, metrics: own }) =>
    known.flatMap((name) => (own[name] ? [[task, labelOf(name), ...cells(name, own[name])]] : [])),
  );
  return [
    ...blocks,
    ...details('Other metrics', overall(known.filter((name) => !MAIN_METRICS.includes(name)))),
    ...details('Paired deltas, savings per solve and the task bootstrap', furtherFigures(comparison, known)),
    ...details('By task', table(2, ['task', 'metric', ...head], byTask)),
    ...details('By order', orderBlocks(comparison, cells, head)),
  ];
}

function remarks(comparison: Comparison): string[] {
  const { solve_rate: rate, headline, metrics, left_out: leftOut } = comparison;
  const { delta, per_solve_reduction_percent: perSolve, ci, ci_new_tasks: onNew } = metrics[headline];
  const both = metrics[CONCORDANT[headline]];
  const failures = rate.baseline.solved + rate.arm.solved < rate.baseline.assessed + rate.arm.assessed;
  const unknown = MAIN_METRICS.filter((name) => metrics[name].unknown > 0 && metrics[name].baseline !== null);
  return [
    rate.ci &&
      `Solve rate: ${percent(rate.arm.percent)} against ${percent(rate.baseline.percent)}, a difference of ` +
        `${number(rate.delta_points, 1)} points (${span(rate.ci)}).`,
    failures &&
      both.reduction_percent !== null &&
      `Reduction where both solved: ${percent(both.reduction_percent)} (${both.ci ? span(both.ci) : 'no interval'}). ` +
        `Per solve: ${percent(perSolve)}.`,
    delta &&
      `Difference in a pair: median ${number(delta.median)} tokens, from ${number(delta.min)} to ${number(delta.max)}.`,
    ci &&
      onNew &&
      onNew[0] > ci[0] &&
      'The tasks agree more closely than their runs do: for new tasks, take the wider interval.',
    leftOut.length > 0 &&
      `Left out: ${leftOut.map(({ reason, count }) => `${reason} (${number(count)})`).join(', ')}.`,
    ...unknown.map((name) => `Left out of ${name}: ${number(metrics[name].unknown)} with an unknown value.`),
    ...comparison.notes,
  ].filter((line) => typeof line === 'string');
}

function furtherFigures({ metrics, wall_overhead: overhead }: Comparison, known: MetricName[]): Block[] {
  const deltas = known.flatMap((name) => {
    const { delta, pairs } = metrics[name];
    if (!delta) return [];
    return [
      [
        labelOf(name),
        number(pairs),
        amount(name, delta.median, 1),
        amount(name, delta.min),
        amount(name, delta.max),
      ],
    ];
  });
  const others = known.map((name) => [
    labelOf(name),
    percent(metrics[name].per_solve_reduction_percent, 2),
    span(metrics[name].ci_bootstrap, 2),
  ]);
  const median = `agent_ms overhead in the median pair: ${percent(overhead.median_percent, 2)} (${span(overhead.ci, 2)}).`;
  return [
    ...table(1, ['arm less baseline', 'pairs', 'median', 'least', 'most'], deltas),
    ...list(overhead.median_percent === null ? [] : [median]),
    ...table(
      1,
      ['metric', 'reduction per solve', 'task bootstrap'],
      others.filter((row) => row[1] !== UNKNOWN || row[2] !== UNKNOWN),
    ),
  ];
}

function orderBlocks(
  { order, headline, arm, baseline }: Comparison,
  cells: (name: MetricName, figures: Reduction) => string[],
  head: string[],
): Block[] {
  if (!order) return [];
  return table(
    1,
    [labelOf(headline), 'pairs', ...head],
    [
      [`${baseline} first`, number(order.baseline_first.pairs), ...cells(headline, order.baseline_first)],
      [`${arm} first`, number(order.arm_first.pairs), ...cells(headline, order.arm_first)],
    ],
  );
}
