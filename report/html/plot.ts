/** Plots are placed in percent, so they fill any width while their text and marks keep their size. */
import { nice, ticks } from 'd3-array';
import { markup, type Content, type Markup } from './markup.ts';

export interface Scale {
  ticks: number[];
  label(value: number): string;
  /** From 0 to 100. A value off the scale is held at its end. */
  at(value: number): number;
  has(value: number): boolean;
}

export interface Row {
  label: string;
  marks: Content;
  /** The marks in words, so that nothing has to be read from the picture. */
  figures: Content;
  below?: Content;
  total?: boolean;
}

const TICKS = 4;
const COMPACT = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 });

export function scaleOf(least: number, most: number, unit = ''): Scale {
  const [low, high] = nice(least, Math.max(most, least + TICKS), TICKS);
  return {
    ticks: ticks(low, high, TICKS),
    label: (value) => COMPACT.format(value + 0) + unit,
    at: (value) => Math.max(0, Math.min(100, (100 * (value - low)) / (high - low))),
    has: (value) => value >= low && value <= high,
  };
}

export function axis(scale: Scale): Markup {
  const labels = scale.ticks.map(
    (tick) => markup`<text x="${scale.at(tick)}%" y="14">${scale.label(tick)}</text>`,
  );
  return markup`<svg class="axis" aria-hidden="true">${labels}</svg>`;
}

export function rowPlot(scale: Scale, rows: Row[], axisTitle: Content): Markup {
  const grid = scale.ticks.map((tick) => {
    const x = scale.at(tick);
    return markup`<line class="${tick === 0 ? 'zero' : 'grid'}" x1="${x}%" x2="${x}%" y2="100%"/>`;
  });
  const lines = rows.map(
    ({ label, marks, figures, below, total }) =>
      markup`<div class="row${total && ' total'}"><span class="label">${label}</span>
        <svg aria-hidden="true">${grid}${marks}</svg><span class="figures">${figures}</span>
        ${below && markup`<small class="below">${below}</small>`}</div>`,
  );
  return markup`<div class="rows">${lines}
    <div class="row foot">${axis(scale)}<div class="title">${axisTitle}</div></div></div>`;
}

export function figure(title: string, caption: Content, ...body: Content[]): Markup {
  return markup`<figure><figcaption><h3>${title}</h3><p>${caption}</p></figcaption>${body}</figure>`;
}

export function legend(entries: [mark: Content, name: string][]): Markup {
  const items = entries.map(([mark, name]) => markup`<li><svg aria-hidden="true">${mark}</svg>${name}</li>`);
  return markup`<ul class="legend">${items}</ul>`;
}

/** At most `most` items, evenly spaced, with the first and the last. */
export function spread<Item>(items: Item[], most: number): Item[] {
  if (items.length <= most) return items;
  return Array.from({ length: most }, (_, i) => items[Math.round((i * (items.length - 1)) / (most - 1))]!);
}

export function tokensName(headline: string): string {
  return headline === 'context_tokens' ? 'estimated context tokens' : 'total tokens';
}
