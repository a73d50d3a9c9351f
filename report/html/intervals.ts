import type { Interval } from '../../analysis/report-schema.ts';
import { percent, span } from '../../analysis/wording.ts';
import { markup, type Content, type Markup } from './markup.ts';
import { rowPlot, scaleOf, type Scale } from './plot.ts';

export interface Estimate {
  label: string;
  reduction_percent: number | null;
  ci: Interval | null;
  remark?: string;
  total?: boolean;
}

/** An interval from few runs can be astronomic. It may stretch the scale this far past the estimates. */
const STRETCH_POINTS = 60;

export function intervalPlot(estimates: Estimate[]): Markup {
  const points = [0, ...estimates.map((one) => one.reduction_percent ?? 0)];
  const ends = [...points, ...estimates.flatMap((one) => one.ci ?? [])];
  const least = Math.max(Math.min(...ends), Math.min(...points) - STRETCH_POINTS);
  const scale = scaleOf(least, Math.min(100, Math.max(...ends)), '%');
  const rows = estimates.map((one) => ({
    label: one.label,
    total: one.total,
    marks: marksOf(one, scale),
    figures: markup`<b>${percent(one.reduction_percent)}</b>
      <small>${one.ci ? `(${span(one.ci)})` : 'no interval'}${one.remark && ` ${one.remark}`}</small>`,
  }));
  return rowPlot(scale, rows, 'above 0% is fewer tokens, below is more');
}

function marksOf({ reduction_percent: value, ci, total }: Estimate, scale: Scale): Content {
  if (value === null) return null;
  const at = (x: number, shape: string): Markup =>
    markup`<svg x="${scale.at(x)}%" y="50%"><path class="arm" d="${shape}"/></svg>`;
  return [
    ci &&
      markup`<line class="interval" x1="${scale.at(ci[0])}%" x2="${scale.at(ci[1])}%" y1="50%" y2="50%"/>`,
    ci && !scale.has(ci[0]) && at(ci[0], 'M-3 0l8-4v8z'),
    ci && !scale.has(ci[1]) && at(ci[1], 'M3 0l-8-4v8z'),
    total
      ? at(value, 'M-7 0l7-7 7 7-7 7z')
      : markup`<circle class="arm" cx="${scale.at(value)}%" cy="50%" r="4.5"/>`,
  ];
}
