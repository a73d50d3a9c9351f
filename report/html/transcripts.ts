/** Every pair is in the page, and the address's fragment chooses the one on show: no script is needed. */
import type { Evidence, Excerpt, PairEvidence, Side, Step } from '../../analysis/evidence.ts';
import { groupBy, type EngineRuns } from '../../analysis/layout.ts';
import type { CampaignRow } from '../../analysis/results.ts';
import { VALUE } from '../../analysis/values.ts';
import { dollars, number } from '../../analysis/wording.ts';
import { plural, shellQuote } from '../../campaign/text.ts';
import { markup, omitted, type Content, type Markup } from './markup.ts';
import { badge, pairId } from './matrix.ts';
import { tokensName } from './plot.ts';

const PROMPT_CHARACTERS = 4000;
const REASON_CHARACTERS = 500;
const NATURAL = new Intl.Collator('en', { numeric: true });
const KINDS = { message: 'says', command: 'command', mcp: 'MCP tool', tool: 'tool' };

export function transcripts(campaign: CampaignRow, engines: EngineRuns[], evidence: Evidence): Content {
  const { pairs, available_pairs: available } = evidence;
  if (pairs.length === 0) return null;
  const varies = new Set(pairs.map((pair) => pair.sides.at(-1)!.arm)).size > 1;
  const nameOf = ({ engine, task, sample, sides }: PairEvidence): string =>
    `${task}, sample ${sample}${varies ? `, ${sides.at(-1)!.arm}` : ''}${engines.length > 1 ? ` on ${engine}` : ''}`;
  const byTask = groupBy(
    [...pairs.entries()].sort(([, a], [, b]) => NATURAL.compare(nameOf(a), nameOf(b))),
    ([, { engine, task }]) => (engines.length > 1 ? `${task} on ${engine}` : task),
  );
  const choices = [...byTask].map(([task, own]) => {
    const links = own.map(([i, pair]) => {
      const label = `${pair.sample}${varies ? ` · ${pair.sides.at(-1)!.arm}` : ''}`;
      return markup`<a href="#${pairId(i)}" aria-label="${nameOf(pair)}">${label}</a>`;
    });
    return markup`<dt>${task}</dt><dd>${links}</dd>`;
  });
  const prompts = new Map(campaign.frozen?.tasks.map((task) => [task.name, task.prompt]));
  const articles = pairs.map((pair, i) => {
    const engine = engines.find(({ name }) => name === pair.engine)!;
    const prompt = prompts.get(pair.task);
    return markup`<article class="pair" id="${pairId(i)}" tabindex="-1">
      <header><h3>${nameOf(pair)}</h3>${pairs.length > 1 && markup`<a href="#transcripts">Choose another</a>`}</header>
      ${prompt && markup`<details><summary>Prompt</summary><pre>${clipped(prompt, PROMPT_CHARACTERS)}</pre></details>`}
      ${pair.sides.length === 1 && engine.arms.size > 1 && omitted('This attempt has no partner with a transcript.')}
      <div class="sides">${pair.sides.map((side) => column(campaign.name, engine, pair, side))}</div></article>`;
  });
  return [
    markup`<p>What the agent did, step by step. Choose a sample of a task.</p><dl class="choices">${choices}</dl>`,
    available > pairs.length &&
      omitted(markup`${pairs.length} of ${number(available)} are in this page: the earliest samples, alternating with any
        whose outcomes differ. For another, run
        ${showCommand(campaign.name, { engine: 'E', task: 'T', arm: 'A', sample: 'N' })}.`),
    markup`<div class="pairs">${articles}</div>`,
  ];
}

function column(campaign: string, engine: EngineRuns, { task, sample }: PairEvidence, side: Side): Markup {
  const runs = engine.arms.get(side.arm)?.tasks.get(task);
  const attempt = runs?.find((one) => one.sample === sample);
  const tokens = attempt ? VALUE[engine.headline](attempt) : null;
  const facts = [
    `${tokens === null ? 'unknown' : number(tokens)} ${tokensName(engine.headline)}`,
    typeof attempt?.cost_usd === 'number' &&
      `${dollars(attempt.cost_usd)}${engine.scripted ? ' if paid' : ''}`,
    typeof attempt?.tool_calls === 'number' && plural(attempt.tool_calls, 'tool call'),
  ].filter(Boolean);
  const steps = side.steps.map((step, i) => {
    const missing = step.number - (side.steps[i - 1]?.number ?? 0) - 1;
    return [
      missing > 0 && markup`<li>${omitted(`${plural(missing, 'step')} cut here.`)}</li>`,
      stepItem(step),
    ];
  });
  const flags = { engine: engine.name, task, arm: side.arm, sample: String(sample) };
  return markup`<div class="side">
    <div><h4>${side.arm} <span class="outcome">${badge(side.outcome)}</span></h4><small>${facts.join(' · ')}</small>
    ${attempt?.reason && markup`<p class="reason">${clipped(attempt.reason, REASON_CHARACTERS)}</p>`}</div>
    <div><ol class="steps">${steps}</ol>
    ${side.unread ? omitted('The rest of this transcript is too long for the page.') : steps.length === 0 && markup`<p>No steps were recorded.</p>`}</div>
    <div><h5>Patch</h5>${patch(side.patch)}</div>
    <div>${log('Verifier log', side.verifier_log)}${log('Answer log', side.answer_log)}
    <p class="whole">Uncut: ${showCommand(campaign, flags)}</p></div></div>`;
}

function stepItem({ number: place, kind, text: said, result }: Step): Markup {
  const label = markup`<small>${number(place)} · ${KINDS[kind]}</small>`;
  if (!result) return markup`<li>${label}<p class="said">${text(said)}</p></li>`;
  const ending = result.ok === null ? 'no result' : result.ok ? 'ok' : markup`<b class="bad">failed</b>`;
  const summary = markup`${ending}, ${plural(result.output_bytes, 'byte')} of output`;
  const output =
    result.output.head === ''
      ? markup`<small>${summary}</small>`
      : markup`<details><summary>${summary}</summary><pre>${text(result.output)}</pre></details>`;
  return markup`<li>${label}<pre class="call">${text(said)}</pre>${output}</li>`;
}

function patch(excerpt: Excerpt | null): Markup {
  if (!excerpt?.head) return markup`<p>${excerpt ? 'No change.' : 'None was captured.'}</p>`;
  // One element for a run of like lines keeps a long patch cheap.
  const runs = excerpt.head.match(/^(?:\+.*\n?)+|^(?:-.*\n?)+|[^\n]+\n?|\n/gm) ?? [];
  const lines = runs.map((run) => {
    if (/^(diff |index |@@ |--- (a\/|\/dev)|\+\+\+ (b\/|\/dev))/.test(run)) return markup`<i>${run}</i>`;
    return run[0] === '+' ? markup`<ins>${run}</ins>` : run[0] === '-' ? markup`<del>${run}</del>` : run;
  });
  return markup`<pre class="patch">${lines}${gap(excerpt)}</pre>`;
}

function log(title: string, excerpt: Excerpt | null): Content {
  return excerpt && markup`<details><summary>${title}</summary><pre>${text(excerpt)}</pre></details>`;
}

function text(excerpt: Excerpt): Content {
  return [excerpt.head, gap(excerpt), excerpt.tail];
}

function gap({ cut_bytes: bytes }: Excerpt): Content {
  return bytes > 0 && markup`<span class="gap">${plural(bytes, 'byte')} cut here</span>`;
}

function clipped(whole: string, characters: number): Content {
  const head = whole.slice(0, characters);
  return text({ head, cut_bytes: Buffer.byteLength(whole) - Buffer.byteLength(head), tail: '' });
}

function showCommand(campaign: string, flags: Record<string, string>): Markup {
  const words = [...Object.entries(flags).map(([flag, value]) => `--${flag} ${shellQuote(value)}`), '--full'];
  return markup`<code>steelyard show ${shellQuote(campaign)}${words.map((word) => markup` <span>${word}</span>`)}</code>`;
}

/** A reader pastes the command into a shell, and an imported name may hold anything. */
