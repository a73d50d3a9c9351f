/** Finds the table in a CSV file as people save it: any usual delimiter, below any title rows. */
import { parse } from 'csv-parse/sync';
import { messageOf } from '../../campaign/errors.ts';
import { MOST_ATTEMPTS } from '../../campaign/spec-limits.ts';
import { plural } from '../../campaign/text.ts';
import { KEYS, quoted, refuse } from './run.ts';

export interface Row {
  line: number;
  cells: string[];
}

export interface Table {
  delimiter: string;
  /** Spelled as the `attempts` view spells its columns. */
  header: Row;
  rows: Row[];
}

const DELIMITERS = [',', ';', '\t', '|'];
const TITLE_LINES = 100;
const MOST_COLUMNS = 1000;

export function readTable(file: string, text: string): Table {
  const { delimiter, skipped, start } = findHeader(file, text);
  const body = text.slice(start);
  refuseLong(file, body);
  let next = skipped + 1;
  const [first, ...rest] = parseRecords(file, body, delimiter, skipped).flatMap((cells) => {
    const line = next++;
    for (const cell of cells) if (cell.includes('\n')) next += cell.split('\n').length - 1;
    return cells.some((cell) => cell.trim()) ? { line, cells: cells.map((cell) => cell.trim()) } : [];
  });
  const header = { line: first!.line, cells: first!.cells.map(columnName) };
  // Files that were joined end to end repeat their header.
  const rows = rest.filter(({ cells }) => !cells.every((cell, index) => cell === first!.cells[index]));
  if (rows.length === 0) refuse(file, 'a row for each run below the header', 'none', 'Add the runs.');
  refuseRagged(file, header, rows);
  return { delimiter, header, rows };
}

function columnName(cell: string): string {
  const words = cell.replace(/(?<=[a-z]{2})(?=[A-Z][a-z])/g, ' ').toLowerCase();
  return words.match(/[\p{L}\d]+/gu)?.join('_') ?? '';
}

/** Excel's `sep=;` line is one more title row: the header itself shows the delimiter. */
function findHeader(file: string, text: string): { delimiter: string; skipped: number; start: number } {
  const lines = text.split('\n', TITLE_LINES);
  let start = 0;
  for (const [skipped, line] of lines.entries()) {
    for (const delimiter of DELIMITERS) {
      const names = line.split(delimiter, MOST_COLUMNS + 1).map((cell) => columnName(cell.slice(0, 100)));
      if (KEYS.filter((key) => names.includes(key)).length < 3) continue;
      if (names.length <= MOST_COLUMNS) return { delimiter, skipped, start };
      refuse(`${file}:${skipped + 1}`, `at most ${MOST_COLUMNS} columns`, 'more', 'Remove the unused ones.');
    }
    start += line.length + 1;
  }
  return refuse(
    `${file}:1`,
    `a header with campaign, ${KEYS.join(', ')} and the usage columns`,
    quoted(lines[0]!),
    'Add that row, with commas, semicolons or tabs between the names.',
  );
}

function refuseLong(file: string, body: string): void {
  const filled = /[^\s,;|"].*/g;
  for (let lines = 0; filled.test(body); lines++) {
    if (lines > MOST_ATTEMPTS) refuse(file, `at most ${plural(MOST_ATTEMPTS, 'row')}`, 'more', 'Split it.');
  }
}

function parseRecords(file: string, body: string, delimiter: string, skipped: number): string[][] {
  try {
    // The empty lines stand in for the titles, so that the parser's own message has the right line.
    const options = { delimiter, record_delimiter: '\n', relax_column_count: true, relax_quotes: true };
    return parse('\n'.repeat(skipped) + body, { ...options, ltrim: true }).slice(skipped);
  } catch (error) {
    return refuse(file, 'CSV', `"${messageOf(error)}"`, 'Close the quote, and double any quote within it.');
  }
}

/** A row of another width has figures under the wrong names. A delimiter that ends every row is harmless. */
function refuseRagged(file: string, header: Row, rows: Row[]): void {
  const named = header.cells.findLastIndex(Boolean) + 1;
  const width = rows[0]!.cells.length;
  const even = width >= named && rows.every(({ cells }) => cells.length === width);
  for (const { line, cells } of rows) {
    const fits = even || cells.length === header.cells.length;
    if (fits && !cells.slice(header.cells.length).some(Boolean)) continue;
    refuse(
      `${file}:${line}`,
      `${plural(header.cells.length, 'cell')} as in the header`,
      `${cells.length}, starting with ${quoted(cells[0]!)}`,
      cells.length > header.cells.length
        ? 'Quote any cell that holds the delimiter, such as "1,234".'
        : 'Give every row all its cells, empty if unknown, and remove notes and totals.',
    );
  }
}
