import { max, mean } from 'd3-array';
import type { EngineRuns } from '../../analysis/layout.ts';
import { match, narrow } from '../../analysis/pairing.ts';
import type { Comparison, Report } from '../../analysis/report-schema.ts';
import { knownValues, VALUE } from '../../analysis/values.ts';
import { number, percent } from '../../analysis/wording.ts';
import { plural } from '../../campaign/text.ts';
import { rest } from './blocks.ts';
import { intervalPlot, type Estimate } from './intervals.ts';
import { markup, omitted, type Content, type Markup } from './markup.ts';
import { figure, legend, rowPlot, scaleOf, spread, tokensName } from './plot.ts';

const MOST_COMPARISONS = 36;
const MOST_TASKS = 24;
const DOTS_IN_PAGE = 4000;
const DOTS_IN_ROW = { least: 5, most: 40 };

export function comparisonFigures(report: Report, engines: EngineRuns[]): Content {
  const measured = report.comparisons.filter((one) => one.metrics[one.headline].reduction_percent !== null);
  if (measured.length === 0) return null;
  const shown = measured.slice(0, MOST_COMPARISONS);
  const share = Math.floor(DOTS_IN_PAGE / (shown.length * MOST_TASKS));
  const dots = Math.max(DOTS_IN_ROW.least, Math.min(DOTS_IN_ROW.most, share));
  const plots = (comparison: Comparison): Content => {
    const engine = engines.find(({ name }) => name === comparison.engine)!;
    const tasks = tasksOf(comparison);
    const plotted = spread(tasks, MOST_TASKS);
    return [
      byTask(comparison, plotted, tasks.length),
      pairedDots(comparison, engine, plotted, report.paired, dots),
    ];
  };
  if (report.comparisons.length === 1) return plots(shown[0]!);
  const nameOf = ({ arm, baseline, engine }: Comparison, both = true): string =>
    `${arm}${both ? ` against ${baseline}` : ''}${engines.length > 1 ? ` on ${engine}` : ''}`;
  const overview = shown.map((one) => ({
    label: nameOf(one, one.baseline !== report.baseline),
    reduction_percent: one.metrics[one.headline].reduction_percent,
    ci: one.verdict.ci,
    remark: one.verdict.result,
  }));
  return [
    figure(
      'Reduction in tokens, by comparison',
      `What each arm saved against ${report.baseline}. A line is a 95% interval, widened for the number of comparisons.`,
      intervalPlot(overview),
      rest(measured.length, MOST_COMPARISONS, 'comparisons'),
    ),
    shown.map(
      (one, i) => markup`<details class="fold"${i === 0 && markup` open`}><summary>${nameOf(one)}</summary>
        <p>${one.verdict.sentence}</p>${plots(one)}</details>`,
    ),
  ];
}

/** From the largest saving to the smallest. */
function tasksOf({ tasks, headline }: Comparison): Estimate[] {
  return tasks
    .map(({ task, metrics }) => ({
      label: task,
      reduction_percent: metrics[headline]?.reduction_percent ?? null,
      ci: metrics[headline]?.ci ?? null,
    }))
    .filter((task) => task.reduction_percent !== null)
    .sort((a, b) => b.reduction_percent! - a.reduction_percent!);
}

function byTask({ arm, baseline, headline, metrics }: Comparison, tasks: Estimate[], all: number): Markup {
  const { reduction_percent, ci, ci_new_tasks: onNew } = metrics[headline];
  const totals = [
    { label: 'All these tasks', reduction_percent, ci, total: true },
    ...(onNew ? [{ label: 'New tasks like them', reduction_percent, ci: onNew, total: true }] : []),
  ];
  return figure(
    `Reduction in ${tokensName(headline)}, by task`,
    `What ${arm} saved against ${baseline}. A line is a 95% interval; one that crosses 0% leaves the direction open.`,
    intervalPlot([...tasks, ...totals]),
    all > tasks.length &&
      omitted(markup`${tasks.length} of ${number(all)} tasks are drawn, evenly spaced from the largest reduction
        (${percent(tasks[0]!.reduction_percent)}) to the smallest. The totals cover them all, and
        <code>--format csv</code> lists them.`),
  );
}

function pairedDots(
  { arm, baseline, headline }: Comparison,
  engine: EngineRuns,
  tasks: Estimate[],
  paired: boolean,
  most: number,
): Markup {
  const known = narrow(
    match(engine, engine.arms.get(baseline)!, engine.arms.get(arm)!, paired),
    (a, b) => VALUE[headline](a) !== null && VALUE[headline](b) !== null,
  );
  const byName = new Map(known.tasks.map((sides) => [sides.task, sides]));
  const values = tasks.flatMap(({ label }) => {
    const sides = byName.get(label);
    return sides
      ? { label, from: knownValues(sides.baseline, headline), to: knownValues(sides.arm, headline) }
      : [];
  });
  const drawn = values.flatMap(({ from, to }) => [...from.slice(0, most), ...to.slice(0, most)]);
  const scale = scaleOf(0, max(drawn) ?? 0);
  const rows = values.map(({ label, from, to }) => {
    const [top, bottom] = [from.slice(0, most).map(scale.at), to.slice(0, most).map(scale.at)];
    return {
      label,
      marks: [
        paired &&
          top.map((x, i) => markup`<line class="link" x1="${x}%" y1="25%" x2="${bottom[i]}%" y2="75%"/>`),
        top.map((x) => markup`<circle class="baseline" cx="${x}%" cy="25%" r="3.5"/>`),
        bottom.map((x) => markup`<circle class="arm" cx="${x}%" cy="75%" r="3.5"/>`),
      ],
      figures: markup`<small>mean</small> ${number(mean(from)!)} → <b>${number(mean(to)!)}</b>`,
    };
  });
  const key = (kind: string): Markup => markup`<circle class="${kind}" cx="50%" cy="50%" r="4"/>`;
  return figure(
    paired ? 'Pair by pair' : 'Run by run',
    paired
      ? `A line joins the two attempts of a pair. Where it leans down to the left, ${arm} used fewer tokens.`
      : 'A dot is one run. These runs are unpaired, so no line joins them.',
    legend([
      [key('baseline'), baseline],
      [key('arm'), arm],
    ]),
    markup`<div class="tall">${rowPlot(scale, rows, `${tokensName(headline)} in one attempt`)}</div>`,
    values.some(({ from, to }) => Math.max(from.length, to.length) > most) &&
      omitted(
        `Each task's first ${plural(most, paired ? 'pair' : 'run')} are drawn. The means cover them all.`,
      ),
  );
}
