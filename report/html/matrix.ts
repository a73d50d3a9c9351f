import { max } from 'd3-array';
import type { PairEvidence } from '../../analysis/evidence.ts';
import type { EngineRuns } from '../../analysis/layout.ts';
import type { Attempt } from '../../analysis/results.ts';
import { number } from '../../analysis/wording.ts';
import { OUTCOMES, type Outcome } from '../../campaign/outcome.ts';
import { markup, omitted, scrolling, type Content, type Markup } from './markup.ts';
import { figure } from './plot.ts';

const MARKS_IN_PAGE = 6000;
const MOST_SAMPLES = 50;
const MOST_TASKS = 200;

const LOOKS: Record<Outcome, { sign: string; meaning: string }> = {
  solved: { sign: '✓', meaning: 'passed its checks' },
  failed: { sign: '✕', meaning: 'had a fair go' },
  unassessed: { sign: '○', meaning: 'nothing checked it' },
  invalid: { sign: '?', meaning: "can't be trusted, left out" },
  error: { sign: '!', meaning: 'had no fair go, left out' },
  pending: { sign: '·', meaning: 'not yet run' },
  running: { sign: '›', meaning: 'not yet ended' },
  skipped: { sign: '–', meaning: 'not needed' },
};

export function badge(outcome: Outcome): Markup {
  return markup`<span class="mark ${outcome}" aria-hidden="true">${LOOKS[outcome].sign}</span> ${outcome}`;
}

export const pairId = (index: number): string => `pair-${index + 1}`;

export function attemptMatrix(engine: EngineRuns, engines: number, pairs: PairEvidence[]): Content {
  const arms = [...engine.arms.values()].filter((arm) => arm.attempts.length > 0);
  if (arms.length === 0) return null;
  const own = pairs.filter((pair) => pair.engine === engine.name);
  const linkedTasks = new Set(own.map((pair) => pair.task));
  const pairOf = ({ task, sample, arm }: Attempt): number =>
    linkedTasks.has(task)
      ? pairs.findIndex(
          (pair) =>
            pair.engine === engine.name &&
            pair.task === task &&
            pair.sample === sample &&
            pair.sides.some((side) => side.arm === arm),
        )
      : -1;

  const samples = max(arms, (arm) => max(arm.tasks.values(), (runs) => runs.length))!;
  const fitting = Math.ceil(MARKS_IN_PAGE / (engines * arms.length * Math.min(samples, MOST_SAMPLES)));
  const troubled = new Set(
    arms.flatMap((arm) => arm.attempts.filter(({ outcome }) => outcome !== 'solved').map(({ task }) => task)),
  );
  const kept = new Set(
    [...new Set([...linkedTasks, ...troubled, ...engine.tasks])].slice(0, Math.min(MOST_TASKS, fitting)),
  );
  const cell = (attempts: Attempt[] = []): Markup => {
    const shown = attempts.filter((attempt, i) => i < MOST_SAMPLES || pairOf(attempt) >= 0);
    return markup`<td>${shown.map((attempt) => mark(attempt, pairOf(attempt)))}</td>`;
  };
  const rows = engine.tasks
    .filter((task) => kept.has(task))
    .map(
      (task) =>
        markup`<tr><th scope="row">${task}</th>${arms.map((arm) => cell(arm.tasks.get(task)))}</tr>\n`,
    );

  const seen = new Set(arms.flatMap((arm) => arm.attempts.map(({ outcome }) => outcome)));
  const keys = OUTCOMES.filter((outcome) => seen.has(outcome)).map(
    (outcome) => markup`<li>${badge(outcome)}: ${LOOKS[outcome].meaning}</li>`,
  );
  const everyAttempt = markup`The <code>attempts</code> view of <code>steelyard sql</code> has them all.`;
  return figure(
    `Attempts on ${engine.name}`,
    `One mark for each sample, in order.${own.length > 0 ? ' An outlined mark opens its transcript.' : ''}`,
    markup`<ul class="legend">${keys}</ul>`,
    scrolling(
      `Attempts on ${engine.name}`,
      markup`<table class="matrix${samples > 5 && ' many'}"><thead><tr><th scope="col">task</th>
        ${arms.map(({ name }) => markup`<th scope="col">${name}</th>`)}</tr></thead><tbody>${rows}</tbody></table>`,
    ),
    kept.size < engine.tasks.length &&
      omitted(
        `${number(kept.size)} of ${number(engine.tasks.length)} tasks are here, chosen first for a transcript in this page, then for an attempt not solved. `,
        everyAttempt,
      ),
    samples > MOST_SAMPLES &&
      omitted(`The first ${MOST_SAMPLES} of ${number(samples)} samples are here. `, everyAttempt),
  );
}

function mark({ outcome, sample, task, arm }: Attempt, pair: number): Markup {
  const title = `sample ${sample}: ${outcome}`;
  const { sign } = LOOKS[outcome];
  return pair < 0
    ? markup`<span class="mark ${outcome}" role="img" title="${title}">${sign}</span>`
    : markup`<a class="mark ${outcome}" href="#${pairId(pair)}" title="${title}" aria-label="${task}, ${arm}, ${title}">${sign}</a>`;
}
