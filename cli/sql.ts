import { plain } from '../campaign/text.ts';
import { readOnly } from '../db/read-only.ts';
import { withLedger } from '../worker/services.ts';
import { print, type Define } from './command.ts';

const WIDEST = 60;

const define: Define = (command) =>
  command
    .argument('<query>', 'one statement, on the views')
    .option('--json', 'print an array of rows')
    .action(async (query: string, { json }: { json?: boolean }) => {
      const { columns, rows } = await withLedger((ledger) => readOnly(ledger, query));
      print(json ? asJson(columns, rows) : asTable(columns, rows));
    });

export default define;

function asJson(columns: string[], rows: unknown[][]): string {
  // `avg(a), avg(b)` gives two columns of one name, and neither may be lost.
  const keys = columns.map((name, index) =>
    columns.indexOf(name) === index ? name : `${name}_${index + 1}`,
  );
  return JSON.stringify(rows.map((row) => Object.fromEntries(keys.map((key, index) => [key, row[index]]))));
}

function asTable(columns: string[], rows: unknown[][]): string {
  const show = (value: unknown): string =>
    plain(typeof value === 'string' ? value : value === null ? 'NULL' : JSON.stringify(value));
  const cells = [columns, ...rows].map((row) => row.map(show));
  const widths = columns.map((_, index) =>
    Math.min(
      WIDEST,
      cells.reduce((most, row) => Math.max(most, row[index]!.length), 0),
    ),
  );
  const numeric = columns.map((_, index) => rows.some((row) => typeof row[index] === 'number'));
  const [head, ...body] = cells.map((row) =>
    row
      .map((cell, index) => (numeric[index] ? cell.padStart(widths[index]!) : cell.padEnd(widths[index]!)))
      .join('  ')
      .trimEnd(),
  );
  return [head, widths.map((width) => '-'.repeat(width)).join('  '), ...body].join('\n');
}
