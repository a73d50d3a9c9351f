/** One file with no script, which asks for nothing: its policy allows only its own stylesheet. */
import { createHash } from 'node:crypto';
import type { Evidence } from '../../analysis/evidence.ts';
import { layOut } from '../../analysis/layout.ts';
import type { Report } from '../../analysis/report-schema.ts';
import type { Results } from '../../analysis/results.ts';
import { blocksOf } from '../blocks.ts';
import { renderBlocks, rowsPerTable, sectionsOf, type Section } from './blocks.ts';
import { comparisonFigures } from './comparisons.ts';
import { composition, PATTERNS } from './composition.ts';
import { contextGrowth } from './growth.ts';
import { markup, type Content, type Markup } from './markup.ts';
import { attemptMatrix } from './matrix.ts';
import { STYLE } from './style.ts';
import { transcripts } from './transcripts.ts';
import { caveat, scope, verdict } from './verdict.ts';

const STYLE_HASH = createHash('sha256').update(STYLE.source).digest('base64');
const POLICY = `default-src 'none'; style-src 'sha256-${STYLE_HASH}'; base-uri 'none'; form-action 'none'`;

export async function renderHtml(report: Report, results: Results, evidence: Evidence): Promise<string> {
  const engines = layOut(results);
  // The gravest come first, because a long list is cut.
  const gates = report.gates.toSorted((a, b) => Number(a.passed) - Number(b.passed));
  const leftOut = report.left_out.toSorted((a, b) => b.attempts.length - a.attempts.length);
  const blocks = blocksOf({ ...report, gates, left_out: leftOut }, true);
  const mostRows = rowsPerTable(blocks);
  const all = sectionsOf(blocks);
  const titled = (pattern: RegExp): Section[] => all.filter(({ title }) => pattern.test(title));
  const caveats = titled(/^(Gates: (all passed|\d+ of \d+ failed)|Left out)$/);
  const pins = titled(/^Pins$/);
  const tables = all.filter((section) => !caveats.includes(section) && !pins.includes(section));
  const body = (section: Section): Content => renderBlocks(section.blocks, mostRows);

  const chapters = Object.entries<Content>({
    Results: comparisonFigures(report, engines),
    Tokens: engines.flatMap((engine) => [
      composition(engine),
      contextGrowth(
        engine.name,
        evidence.growths.filter((growth) => growth.engine === engine.name),
        report.baseline,
      ),
    ]),
    Attempts: engines.map((engine) => attemptMatrix(engine, engines.length, evidence.pairs)),
    Transcripts: transcripts(results.campaign, engines, evidence),
    Tables: tables.map(
      (section) => markup`<details class="fold"${report.comparisons.length < 2 && markup` open`}>
        <summary>${section.title}</summary>${body(section)}</details>`,
    ),
    Pins: [markup`<p>What was run, exactly.</p><div class="pins">${pins.map(body)}</div>`],
  }).filter(([, content]) => [content].flat().some(Boolean));

  const tasks = new Set(engines.flatMap((engine) => engine.tasks)).size;
  return markup`<!doctype html>
    <html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${POLICY}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${report.campaign}: Steelyard report</title><style>${STYLE}</style></head><body>${PATTERNS}
    <header class="top"><p class="eyebrow">Steelyard report</p><h1>${report.campaign}</h1>
    <p>${scope(report, tasks)}</p>
    <nav aria-label="Contents">${chapters.map(([title]) => markup`<a href="#${title.toLowerCase()}">${title}</a> `)}</nav></header>
    <main><section aria-label="Verdict">${verdict(report)}
    ${caveats.map(caveat)}
    ${terms(report)}</section>
    ${chapters.map(([title, content]) => markup`<section id="${title.toLowerCase()}"><h2>${title}</h2>${content}</section>\n`)}
    </main></body></html>\n`.source;
}

function terms({ baseline, paired, gates }: Report): Markup {
  return markup`<p class="terms">An <dfn>arm</dfn> is one way to set up a coding agent, such as with or without a tool.
    Arms are compared with the <dfn>baseline</dfn>, here “${baseline}”. An <dfn>engine</dfn> is the agent and
    its model. An <dfn>attempt</dfn> is one arm's go at one task, and each repeat is a <dfn>sample</dfn>.
    ${paired && markup`A <dfn>pair</dfn> is two arms' attempts at the same task and sample.`}
    ${gates.length > 0 && markup`A <dfn>gate</dfn> is a threshold that the campaign set for its own result.`}</p>`;
}
