import { stringify } from 'csv-stringify/sync';
import type {
  ArmSummary,
  Comparison,
  Interval,
  Metric,
  Reduction,
  Report,
  Subject,
} from '../analysis/report-schema.ts';
import { isEstimate, METRICS } from '../campaign/metrics.ts';
import { inline } from './text.ts';

const COLUMNS = `campaign kind engine baseline arm task metric estimated pairs left_out
  baseline_value arm_value reduction_percent delta_points ci_low ci_high
  ci_new_tasks_low ci_new_tasks_high ci_bootstrap_low ci_bootstrap_high delta_median delta_min delta_max
  verdict sha cli_version model fingerprint steelyard_version`.split(/\s+/);

type Row = Record<string, unknown>;

/** A row for each comparison and metric, then one for each task. Unknown is an empty cell. */
export function renderCsv(report: Report): string {
  const rows =
    report.comparisons.length > 0
      ? report.comparisons.flatMap((comparison) => comparisonRows(report, comparison))
      : report.arms.flatMap((arm) => loneRows(report, arm));
  // A spreadsheet runs a text cell that starts like a formula. Numbers stay numbers, negative ones too.
  const text = (value: string): string =>
    inline(value).replace(/^(?=\s*[=+\-@＝＋－＠])|(?<=;)(?=\s*[=+\-@])/g, "'");
  return stringify(rows, { header: true, columns: COLUMNS, cast: { string: text, boolean: String } });
}

function ends(name: string, interval: Interval | null): Row {
  return { [`${name}_low`]: interval?.[0], [`${name}_high`]: interval?.[1] };
}

function comparisonRows(report: Report, comparison: Comparison): Row[] {
  const { engine, baseline, arm, metrics, solve_rate: rate } = comparison;
  const keys = { campaign: report.campaign, kind: report.kind, engine, baseline, arm };
  const leftOut = comparison.left_out.reduce((all, { count }) => all + count, 0);
  const row = (metric: string, figures: Reduction): Row => ({
    ...keys,
    metric,
    estimated: isEstimate(metric),
    baseline_value: figures.baseline,
    arm_value: figures.arm,
    reduction_percent: figures.reduction_percent,
    ...ends('ci', figures.ci),
  });
  const overall = (name: string, metric: Metric): Row => ({
    ...row(name, metric),
    pairs: metric.pairs,
    left_out: leftOut + metric.unknown,
    ...ends('ci_new_tasks', metric.ci_new_tasks),
    ...ends('ci_bootstrap', metric.ci_bootstrap),
    delta_median: metric.delta?.median,
    delta_min: metric.delta?.min,
    delta_max: metric.delta?.max,
    ...(name === comparison.headline && {
      verdict: comparison.verdict.result,
      ...pinsOf(report, comparison),
    }),
  });
  const solves = {
    baseline: rate.baseline.percent,
    arm: rate.arm.percent,
    reduction_percent: null,
    ci: rate.ci,
  };
  return [
    ...METRICS.filter((name) => name === comparison.headline || metrics[name].baseline !== null).map((name) =>
      overall(name, metrics[name]),
    ),
    {
      ...row('solve_rate', solves),
      pairs: comparison.pairs,
      left_out: leftOut,
      delta_points: rate.delta_points,
    },
    ...comparison.tasks.flatMap(({ task, pairs, metrics: own }) =>
      Object.entries(own).map(([name, figures]) => ({ ...row(name, figures), task, pairs })),
    ),
  ];
}

function loneRows(report: Report, { engine, arm, metrics, solve_rate_percent: rate }: ArmSummary): Row[] {
  const keys = { campaign: report.campaign, kind: report.kind, engine, arm };
  return [
    ...Object.entries(metrics).map(([metric, { sum }]) => ({
      ...keys,
      metric,
      estimated: isEstimate(metric),
      arm_value: sum,
    })),
    {
      ...keys,
      metric: 'solve_rate',
      estimated: false,
      arm_value: rate,
      ...pinsOf(report, { engine, baseline: arm, arm }),
    },
  ];
}

function pinsOf({ pins }: Report, comparison: Subject): Row {
  const engine = pins.engines.find((one) => one.engine === comparison.engine)!;
  const arms = engine.arms.filter(({ arm }) => arm === comparison.baseline || arm === comparison.arm);
  const joined = (values: string[]): string => [...new Set(values)].join(' ');
  return {
    sha: joined(pins.corpora.map(({ sha }) => sha)),
    cli_version: joined(engine.cli_versions),
    model: joined(arms.flatMap((arm) => arm.answered_by)),
    fingerprint: joined(arms.flatMap((arm) => arm.fingerprints)),
    steelyard_version: pins.steelyard_version,
  };
}
