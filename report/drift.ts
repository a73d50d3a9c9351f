/** How a saved report differs from today's, leaving aside what an editor, a formatter or git may change. */
import { parse } from 'csv-parse/sync';
import { InputError, messageOf } from '../campaign/errors.ts';
import { HOST_METRICS } from '../campaign/metrics.ts';
import { plural } from '../campaign/text.ts';
import { inline } from './text.ts';

const SHOWN = 20;
const OF_THE_HOST = new RegExp(
  `\\b(${HOST_METRICS.join('|')}|wall_overhead)\\b|^pins\\.(hosts|.*\\.fingerprints)|^- fingerprint of | fingerprint: `,
);

export type TextFormat = 'text' | 'md' | 'json' | 'csv';

/**
 * `rerun`: the campaign is free, so the saved report may be of another run of it, on another machine. Times,
 * memory and fingerprints are then not compared, though whether their gates passed is.
 */
export function driftOf(saved: Buffer, current: string, format: TextFormat, rerun: boolean): string[] {
  // PowerShell's `>` writes UTF-16. The decoder drops a byte order mark.
  const text = new TextDecoder(saved[0] === 0xff && saved[1] === 0xfe ? 'utf-16le' : 'utf-8').decode(saved);
  const facts = (report: string): string[] =>
    FACTS[format](report).filter((fact) => !(rerun && OF_THE_HOST.test(fact)));
  let before: string[];
  try {
    before = facts(text);
  } catch (error) {
    throw new InputError(
      `The saved report is not ${format}: ${messageOf(error)}. Name its format with --format.`,
    );
  }
  const after = facts(current);
  return [...listed('saved', without(before, after)), ...listed('now', without(after, before))];
}

const FACTS: Record<TextFormat, (report: string) => string[]> = {
  json: (report) => leaves(JSON.parse(report), ''),
  csv: (report) =>
    parse<Record<string, string>>(report, { columns: true, skip_empty_lines: true }).flatMap((row) => {
      const where = [row.engine, row.baseline, row.arm, row.task, row.metric].filter(Boolean).join(' ');
      return Object.entries(row).map(([column, cell]) => `${where} ${column}: ${rounded(cell)}`);
    }),
  md: lines,
  // A wrapped item is one fact, and its wrapping moves with the figures in it.
  text: (report) => lines(report.replace(/\r?\n {2}(?=\S)/g, ' ')),
};

function lines(report: string): string[] {
  return report
    .split('\n')
    .map((line) => line.replace(/\s+/g, ' ').replace(/-{3,}/g, '---').trim())
    .filter(Boolean);
}

function leaves(value: unknown, path: string): string[] {
  if (typeof value !== 'object' || value === null) return [`${path}: ${rounded(value)}`];
  const metric = 'metric' in value ? ` (${value.metric})` : '';
  return Object.entries(value).flatMap(([key, item]) =>
    leaves(item, `${path}${path && '.'}${key}${key === 'passed' ? '' : metric}`),
  );
}

/** The last digits of a logarithm may differ between versions of Node. */
function rounded(value: unknown): string {
  const text = String(value);
  return /^-?\d+\.\d+(e[+-]\d+)?$/.test(text) ? String(Number(Number(text).toPrecision(10))) : text;
}

function without(facts: string[], others: string[]): string[] {
  const left = new Map<string, number>();
  for (const fact of others) left.set(fact, (left.get(fact) ?? 0) + 1);
  return facts.filter((fact) => left.set(fact, (left.get(fact) ?? 0) - 1).get(fact)! < 0);
}

function listed(side: string, facts: string[]): string[] {
  const shown = facts.slice(0, SHOWN).map((fact) => `${side.padEnd(5)} ${inline(fact).slice(0, 400)}`);
  return facts.length > SHOWN
    ? [...shown, `${side.padEnd(5)} and ${plural(facts.length - SHOWN, 'more line')}`]
    : shown;
}
