import { max, median, range } from 'd3-array';
import type { Growth } from '../../analysis/evidence.ts';
import { number } from '../../analysis/wording.ts';
import { plural } from '../../campaign/text.ts';
import { markup, omitted, type Content, type Markup } from './markup.ts';
import { axis, figure, legend, scaleOf, spread, type Scale } from './plot.ts';

const FAINT_LINES = 12;
const MARKED_POINTS = 30;

/** A panel for each arm, on shared scales, so that twelve arms need no twelve colours. */
export function contextGrowth(engine: string, growths: Growth[], baseline: string): Content {
  if (growths.length === 0) return null;
  const base = growths.find(({ arm }) => arm === baseline);
  const faint = (growth: Growth): (number | null)[][] => spread(growth.input_tokens, FAINT_LINES);
  const drawn = growths.flatMap((growth) => [medians(growth), ...faint(growth)]);
  const x = scaleOf(
    0,
    max(drawn, (line) => line.length)!,
  );
  const y = scaleOf(0, max(drawn.flat(), (tokens) => tokens) ?? 0);
  const panels = growths.map((growth) => {
    const own = medians(growth);
    const kind = growth === base ? 'baseline' : 'arm';
    const lines = [
      faint(growth).map((line) => trace(line, 'faint', x, y)),
      base && growth !== base && trace(medians(base), 'baseline', x, y),
      trace(own, kind, x, y),
    ];
    const dots = own.map(
      (tokens, i) =>
        tokens !== null &&
        markup`<circle class="${kind}" cx="${x.at(i + 1)}%" cy="${100 - y.at(tokens)}%" r="3"/>`,
    );
    return markup`<div class="panel"><h4>${growth.arm}</h4>
      <small>From ${number(own[0] ?? null)} to ${number(own.at(-1) ?? null)} tokens in ${plural(own.length, 'response')}</small>
      <div class="frame"><svg class="lines" aria-hidden="true">${grid(y)}
      <svg viewBox="0 0 100 100" preserveAspectRatio="none">${lines}</svg>${own.length <= MARKED_POINTS && dots}</svg>
      ${axis(x)}<div class="title">response</div></div></div>`;
  });
  const key = (kind: string): Markup => markup`<path class="trace ${kind}" d="M0 6h24"/>`;
  const keys: [Markup, string][] = [
    [key('baseline'), `median of ${baseline}`],
    [key('arm'), 'median of the arm'],
    [key('faint'), `one attempt (up to ${FAINT_LINES} are drawn)`],
  ];
  const partial = growths.find((growth) => growth.cut !== null);
  return figure(
    `Context growth on ${engine}`,
    'The input tokens of each response: a model reads the whole conversation again every time. A median stops once half the attempts have ended.',
    legend(keys),
    markup`<div class="panels">${panels}</div>`,
    partial &&
      omitted(markup`This is drawn from the first ${partial.cut!.responses} responses of each arm's first
        ${partial.cut!.attempts} attempts. The <code>responses</code> view of <code>steelyard sql</code> has them all.`),
  );
}

/** Past half the attempts, a median would describe only the long ones. */
function medians({ input_tokens: attempts }: Growth): (number | null)[] {
  const length = Math.floor(median(attempts, (line) => line.length)!);
  return range(length).map((i) => median(attempts, (line) => line[i]) ?? null);
}

function trace(line: (number | null)[], kind: string, x: Scale, y: Scale): Markup {
  const points = line.map((tokens, i) => tokens !== null && markup`${x.at(i + 1)},${100 - y.at(tokens)} `);
  return markup`<polyline class="trace ${kind}" points="${points}"/>`;
}

function grid(scale: Scale): Content {
  return scale.ticks.map((tick) => {
    const y = 100 - scale.at(tick);
    return markup`<line class="${tick === 0 ? 'zero' : 'grid'}" x2="100%" y1="${y}%" y2="${y}%"/>
      <text x="-8" y="${y}%" dy="4">${scale.label(tick)}</text>`;
  });
}
