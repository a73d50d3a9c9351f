import { max } from 'd3-array';
import { isScored, type EngineRuns } from '../../analysis/layout.ts';
import type { Attempt } from '../../analysis/results.ts';
import { sum, VALUE } from '../../analysis/values.ts';
import { number } from '../../analysis/wording.ts';
import { markup, type Content, type Markup } from './markup.ts';
import { figure, legend, rowPlot, scaleOf, tokensName } from './plot.ts';

interface Part {
  name: string;
  fill: string;
  of(attempt: Attempt): number;
}

/** Asked only of attempts whose total is known. The parts add up to it. */
const USAGE: Part[] = [
  { name: 'cached input', fill: 'pale', of: (a) => a.cached_input_tokens ?? 0 },
  { name: 'input written to cache', fill: 'hatched', of: (a) => a.cache_write_tokens ?? 0 },
  { name: 'fresh input', fill: 'solid', of: (a) => (a.cached_input_tokens === null ? 0 : otherInput(a)) },
  {
    name: 'input, caching unknown',
    fill: 'dotted',
    of: (a) => (a.cached_input_tokens === null ? otherInput(a) : 0),
  },
  { name: 'output', fill: 'ink', of: (a) => a.output_tokens! },
];
const ESTIMATE: Part[] = [{ name: 'estimated context', fill: 'solid', of: (a) => a.context_tokens! }];

function otherInput(a: Attempt): number {
  return Math.max(0, a.input_tokens! - (a.cached_input_tokens ?? 0) - (a.cache_write_tokens ?? 0));
}

export const PATTERNS = markup`<svg class="defs" aria-hidden="true">
  <pattern id="hatched" width="5" height="5" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
  <rect class="solid" width="2.5" height="5"/></pattern>
  <pattern id="dotted" width="5" height="5" patternUnits="userSpaceOnUse">
  <circle class="solid" cx="2.5" cy="2.5" r="1.3"/></pattern></svg>`;

export function composition({ name, headline, arms }: EngineRuns): Content {
  const parts = headline === 'context_tokens' ? ESTIMATE : USAGE;
  const bars = [...arms.values()].flatMap((arm) => {
    const known = arm.attempts.filter((one) => isScored(one) && VALUE[headline](one) !== null);
    const means = parts.map((part) => sum(known.map(part.of)) / known.length);
    return known.length > 0 ? { arm: arm.name, attempts: known.length, means } : [];
  });
  if (bars.length === 0) return null;
  const scale = scaleOf(
    0,
    max(bars, ({ means }) => sum(means))!,
  );
  const rows = bars.map(({ arm, attempts, means }) => {
    const present = parts
      .map((part, i) => ({ ...part, from: sum(means.slice(0, i)), mean: means[i]! }))
      .filter(({ mean }) => mean > 0);
    return {
      label: arm,
      marks: present.map(
        ({ fill, from, mean }) =>
          markup`<rect class="${fill}" x="${scale.at(from)}%" width="${scale.at(mean)}%" y="22%" height="56%"/>`,
      ),
      figures: markup`<b>${number(sum(means))}</b> <small>(mean of ${number(attempts)})</small>`,
      below: present.length > 1 && present.map((part) => `${number(part.mean)} ${part.name}`).join(' · '),
    };
  });
  const key = (fill: string): Markup => markup`<rect class="${fill}" x="4" width="16" height="100%"/>`;
  const used = parts.filter((_, i) => bars.some(({ means }) => means[i]! > 0));
  return figure(
    `Token composition on ${name}`,
    parts === ESTIMATE
      ? 'The mean scored attempt. No provider reported usage, so there is no split into input and output.'
      : 'The mean scored attempt. Cached input usually costs far less than fresh input, and output more.',
    legend(used.map((part) => [key(part.fill), part.name])),
    rowPlot(scale, rows, tokensName(headline)),
  );
}
