/** A row for each attempt, under the column names of the `attempts` view. */
import { OUTCOMES, type Outcome } from '../../campaign/outcome.ts';
import { USAGE_FIELDS } from '../../campaign/usage.ts';
import { Cells, type NumberColumn } from './cells.ts';
import { KEYS, quoted, refuse, TEXTS, type Run, type Runs } from './run.ts';
import { readTable, type Row } from './table.ts';

type Numbers = Partial<Record<NumberColumn, number>>;

const PARTS = 'The ledger stores input_tokens and output_tokens: give both, or leave this cell empty.';

/** `fallback` names the campaign where no column does. */
export function readCsv(
  file: string,
  text: string,
  fallback: string,
): { campaigns: Runs[]; ignored: string[] } {
  const table = readTable(file, text);
  const cells = new Cells(file, table);
  refuseMissing(`${file}:${table.header.line}`, cells);
  const campaigns = new Map<string, Runs>();
  const lines = new Map<string, number>();
  for (const row of table.rows) {
    const name = cells.has('campaign') ? cells.name(row, 'campaign') : fallback;
    const run = runOf(cells, row);
    const paired = pairedOf(cells, row);
    if (!campaigns.has(name))
      campaigns.set(name, { name, baseline: run.arm, paired, source: null, runs: [] });
    const campaign = campaigns.get(name)!;
    if (campaign.paired !== paired)
      cells.refuse(row, 'paired', 'one value for a campaign', 'Make them agree.');
    const key = [name, run.engine, run.task, run.arm, run.sample].join('\n');
    if (lines.has(key)) {
      const got = `a duplicate of line ${lines.get(key)} (${run.engine}, ${run.task}, ${run.arm}, sample ${run.sample})`;
      refuse(
        `${file}:${row.line}`,
        'one row for each attempt',
        got,
        'Remove one, or give it another sample.',
      );
    }
    lines.set(key, row.line);
    campaign.runs.push(run);
  }
  return { campaigns: [...campaigns.values()], ignored: cells.ignored };
}

function refuseMissing(where: string, cells: Cells): void {
  const others = cells.ignored.length > 0 ? ` (but ${quoted(cells.ignored.join(', '))})` : '';
  const missing = KEYS.filter((key) => !cells.has(key));
  if (missing.length > 0) {
    refuse(
      where,
      `the columns ${KEYS.join(', ')}`,
      `no ${missing.join(' or ')}${others}`,
      'Add or rename it.',
    );
  }
  const input = cells.has('input_tokens') || cells.has('uncached_input_tokens');
  const given = [input, cells.has('output_tokens'), cells.has('total_tokens')].filter(Boolean).length;
  if (given >= 2 || cells.has('context_tokens')) return;
  const usage = cells.numeric.filter((column) => column.endsWith('_tokens'));
  const got = usage.length > 0 ? `only ${usage.join(', ')}` : 'neither';
  const fix = 'Add them: the ledger stores the parts, and works out total_tokens from those.';
  refuse(where, 'the columns input_tokens and output_tokens', `${got}${others}`, fix);
}

function runOf(cells: Cells, row: Row): Run {
  const numbers: Numbers = {};
  for (const column of cells.numeric) {
    const value = cells.number(row, column);
    if (value !== null) numbers[column] = value;
  }
  checkUsage(cells, row, numbers);
  // No model answers for nothing: this is how harnesses write usage that they lost.
  if (numbers.input_tokens === 0 && numbers.output_tokens === 0)
    for (const field of [...USAGE_FIELDS, 'cost_usd'] as const) delete numbers[field];
  const { total_tokens: _total, uncached_input_tokens: _uncached, ...stored } = numbers;
  const run: Run = {
    engine: cells.name(row, 'engine'),
    task: cells.name(row, 'task'),
    arm: cells.name(row, 'arm'),
    sample: numbers.sample ?? cells.refuse(row, 'sample', 'a whole number', 'Count from 1.'),
    outcome: outcomeOf(cells, row),
    ...stored,
  };
  for (const column of TEXTS) if (cells.text(row, column)) run[column] = cells.text(row, column);
  return run;
}

function outcomeOf(cells: Cells, row: Row): Outcome {
  const written = cells.text(row, 'outcome').toLowerCase();
  const outcome =
    OUTCOMES.find((one) => one === written) ??
    cells.refuse(
      row,
      'outcome',
      `one of ${OUTCOMES.join(', ')}`,
      'Use unassessed where nothing was checked.',
    );
  // Nothing will ever finish it here.
  return outcome === 'running' ? 'pending' : outcome;
}

function pairedOf(cells: Cells, row: Row): boolean {
  const written = cells.text(row, 'paired');
  if (!cells.has('paired') || /^(true|t|yes|1)$/i.test(written)) return true;
  return /^(false|f|no|0)$/i.test(written)
    ? false
    : cells.refuse(row, 'paired', 'true or false', 'Correct it.');
}

/** Fills in a part that the derived columns determine, and refuses figures that can't all be true. */
function checkUsage(cells: Cells, row: Row, numbers: Numbers): void {
  const { total_tokens: total = NaN, uncached_input_tokens: uncached = NaN } = numbers;
  const { cache_write_tokens: written = 0, reasoning_tokens: reasoning = 0 } = numbers;
  let { input_tokens: input = NaN, cached_input_tokens: cached = NaN, output_tokens: output = NaN } = numbers;
  if (isNaN(input)) input = isNaN(uncached + cached) ? total - output : uncached + cached;
  if (isNaN(output)) output = total - input;
  if (isNaN(cached)) cached = input - uncached;

  const fail = (column: NumberColumn, expected: string, fix: string): never =>
    cells.refuse(row, column, expected, fix);
  const sum = 'It is input_tokens plus output_tokens: correct one of them.';
  const within = 'input_tokens counts all input: add the cache reads and writes to it.';
  if (input < 0 || output < 0) fail('total_tokens', 'no less than its parts', sum);
  if (!isNaN(total) && total !== input + output) {
    if (isNaN(input + output)) fail('total_tokens', 'its parts beside it', PARTS);
    fail('total_tokens', `${input} + ${output} = ${input + output}`, sum);
  }
  if (cached > input) fail('cached_input_tokens', `at most input_tokens (${input})`, within);
  if (!isNaN(uncached) && (cached < 0 || uncached !== input - cached)) {
    if (isNaN(input)) fail('uncached_input_tokens', 'its parts beside it', PARTS);
    const expected = cached < 0 ? `at most ${input}` : `${input} - ${cached} = ${input - cached}`;
    fail(
      'uncached_input_tokens',
      expected,
      'It is input_tokens less cached_input_tokens: correct one of them.',
    );
  }
  if (written > input - (cached || 0)) {
    fail('cache_write_tokens', `at most the uncached input (${input - (cached || 0)})`, within);
  }
  if (reasoning > output) {
    fail('reasoning_tokens', `at most output_tokens (${output})`, 'output_tokens includes it: add it there.');
  }
  if (!isNaN(input)) numbers.input_tokens = input;
  if (!isNaN(cached)) numbers.cached_input_tokens = cached;
  if (!isNaN(output)) numbers.output_tokens = output;
}
