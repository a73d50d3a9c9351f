/** The first screen: what was found, and what a reader must know before trusting it. */
import { IMPORTED, REHEARSAL } from '../../analysis/notes.ts';
import type { Comparison, Report } from '../../analysis/report-schema.ts';
import { sum } from '../../analysis/values.ts';
import { number, percent } from '../../analysis/wording.ts';
import { plural } from '../../campaign/text.ts';
import { details, list } from '../document.ts';
import { renderBlocks, type Section } from './blocks.ts';
import { markup, type Content, type Markup } from './markup.ts';
import { tokensName } from './plot.ts';

const ESTIMATE =
  'ESTIMATE: scripts chose the steps and a tokenizer counted them. No provider reported this usage.';

const LINES_UNFOLDED = 6;

export function verdict(report: Report): Markup {
  const estimated = report.pins.engines.filter((engine) => engine.estimated).map(({ engine }) => engine);
  const mixed = estimated.length < report.pins.engines.length;
  const warnings = [
    report.rehearsal && REHEARSAL,
    estimated.length > 0 && (mixed ? ESTIMATE.replace(':', ` on ${estimated.join(', ')}:`) : ESTIMATE),
    report.kind === 'imported' && IMPORTED,
  ];
  const [, result, detail = report.verdict] = /^([^:]+:)(.*)$/s.exec(report.verdict) ?? [];
  return markup`${warnings.map((warning) => warning && markup`<p class="warning">${warning}</p>`)}
    <p class="verdict"><strong>${result}</strong>${detail}</p>
    ${report.comparisons.length === 1 && tiles(report.comparisons[0]!, report.rehearsal)}
    <div class="notes">${renderBlocks(list(report.notes))}</div>`;
}

/** The gates, or what was left out. A long list is folded, so that the plots stay near the top. */
export function caveat({ title, blocks }: Section): Markup {
  const folded = blocks.flatMap((block) => {
    if (block.kind !== 'list') return block;
    const more = block.items.slice(LINES_UNFOLDED);
    return [
      ...list(block.items.slice(0, LINES_UNFOLDED)),
      ...details(`${number(more.length)} more`, list(more)),
    ];
  });
  return markup`<div class="caveat${title.endsWith('failed') && ' failing'}"><h2>${title}</h2>${renderBlocks(folded)}</div>`;
}

function tiles(comparison: Comparison, rehearsal: boolean): Content {
  const { arm, baseline, headline, metrics, solve_rate: rate, attempted_pairs: due } = comparison;
  const tile = (name: string, value: string, detail: string): Markup =>
    markup`<div><dt>${name}</dt><dd><b>${value}</b><small>${detail}</small></dd></div>`;
  const change = (
    name: string,
    { reduction_percent: saved, ci }: Comparison['metrics']['cost_usd'],
  ): Content =>
    saved !== null &&
    tile(
      name,
      `${percent(Math.abs(saved))} ${saved < 0 ? 'more' : 'less'}`,
      ci
        ? `95% interval: ${(saved < 0 ? [-ci[1], -ci[0]] : ci).map((end) => percent(end)).join(' to ')}`
        : 'no interval',
    );
  const score = ({ solved, assessed }: typeof rate.arm): string => `${number(solved)} of ${number(assessed)}`;
  const { pairs } = metrics[headline];
  const lost = due - pairs;
  return markup`<dl class="tiles">${[
    change(tokensName(headline), { ...metrics[headline], ci: comparison.verdict.ci }),
    change(rehearsal ? 'cost, if paid' : 'cost', metrics.cost_usd),
    rate.arm.assessed > 0 &&
      tile(`solved by ${arm}`, score(rate.arm), `${baseline}: ${score(rate.baseline)}`),
    due > 0 && tile('pairs compared', number(pairs), lost > 0 ? `${number(lost)} left out` : 'none left out'),
  ]}</dl>`;
}

export function scope({ outcomes, arms, pins }: Report, tasks: number): string {
  return [
    pins.engines.map(({ engine }) => engine).join(', '),
    plural(new Set(arms.map(({ arm }) => arm)).size, 'arm'),
    plural(tasks, 'task'),
    plural(sum(Object.values(outcomes)), 'attempt'),
  ]
    .filter(Boolean)
    .join(' · ');
}
