/** The cells of a table of runs, by column name. */
import { distance } from 'fastest-levenshtein';
import { unguard } from './formulas.ts';
import { markOf, readingsOf, type Mark, type Readings } from './numbers.ts';
import { isName, KEYS, NAME_RULE, NUMBERS, quoted, refuse, TEXTS } from './run.ts';
import type { Row, Table } from './table.ts';

export type NumberColumn = keyof typeof NUMBERS;

const KNOWN: string[] = ['campaign', 'paired', ...KEYS, ...TEXTS, ...Object.keys(NUMBERS)];
/** How databases, R, pandas and spreadsheets write it. A dash is not among them: accountants mean 0 by it. */
const UNKNOWN = /^(|null|none|nan|na|#?n\/a|\\N)$/i;

export class Cells {
  readonly ignored: string[];
  readonly numeric: NumberColumn[];
  private readonly file: string;
  private readonly indexes = new Map<string, number>();
  private readonly spellings = new Map<string, { name: string; line: number }>();
  private readonly decimal: { mark: Mark; proof: string } | null;

  constructor(file: string, table: Table) {
    const { line, cells: names } = table.header;
    this.file = file;
    for (const [index, name] of names.entries()) {
      if (!KNOWN.includes(name)) continue;
      if (this.has(name)) refuse(`${file}:${line}`, 'each column once', `${name} twice`, 'Remove one.');
      this.indexes.set(name, index);
    }
    this.ignored = names.filter((name) => name && !this.has(name));
    for (const name of this.ignored) {
      const meant = KNOWN.find((one) => !this.has(one) && distance(one, name.slice(0, 40)) <= one.length / 6);
      if (meant) refuse(`${file}:${line}`, `the column ${meant}`, quoted(name), 'Rename it, or remove it.');
    }
    this.numeric = (Object.keys(NUMBERS) as NumberColumn[]).filter((name) => this.has(name));
    this.decimal = this.findDecimal(table);
  }

  has(column: string): boolean {
    return this.indexes.has(column);
  }

  text(row: Row, column: string): string {
    const index = this.indexes.get(column);
    return index === undefined ? '' : unguard(row.cells[index]!);
  }

  /** `MCP` below `mcp` is a slip that would make another arm, so it is refused. */
  name(row: Row, column: string): string {
    const name = this.text(row, column).normalize();
    if (!isName(name)) this.refuse(row, column, NAME_RULE, 'Fill it in on every run, and remove totals.');
    const folded = name.normalize('NFKC').toLowerCase().replace(/\.$/, '');
    const key = `${column} ${column === 'campaign' ? '' : this.text(row, 'campaign')}\n${folded}`;
    const first = this.spellings.get(key);
    if (!first) this.spellings.set(key, { name, line: row.line });
    else if (first.name !== name) {
      this.refuse(row, column, `${quoted(first.name)} as on line ${first.line}`, 'Spell it one way.');
    }
    return name;
  }

  number(row: Row, column: NumberColumn): number | null {
    const cell = this.text(row, column);
    if (UNKNOWN.test(cell)) return null;
    const value = /^\d+$/.test(cell) ? Number(cell) : this.spelled(row, column);
    const least = column === 'sample' || column === 'position' ? 1 : 0;
    if (value !== null && value >= least && value <= NUMBERS[column]) return value;
    const range = `from ${least} to ${NUMBERS[column].toLocaleString('en-US')}`;
    const fix = least ? 'Count from 1.' : 'Correct it, or leave the cell empty if it is unknown.';
    return this.refuse(row, column, `a ${isWhole(column) ? 'whole ' : ''}number ${range}`, fix);
  }

  refuse(row: Row, column: string, expected: string, fix: string): never {
    return refuse(
      `${this.file}:${row.line}, column ${column}`,
      expected,
      quoted(this.text(row, column)),
      fix,
    );
  }

  private spelled(row: Row, column: NumberColumn): number | null {
    const readings = this.readings(row, column);
    if (readings['.'] === readings[',']) return readings['.'];
    if (!this.decimal) {
      const fix = `It may be ${readings['.']} or ${readings[',']}: write it without thousands separators, and with other than three decimals.`;
      return this.refuse(row, column, 'a number with one reading', fix);
    }
    const { mark, proof } = this.decimal;
    const kind = `a ${isWhole(column) ? 'whole ' : ''}number where "${mark}" is the decimal mark, as ${proof}`;
    return readings[mark] ?? this.refuse(row, column, kind, 'Write every number the same way.');
  }

  private readings(row: Row, column: NumberColumn): Readings {
    const cell = this.text(row, column);
    const bare = column === 'cost_usd' ? cell.replace(/^((US)?\$|USD)\s?|\s?(\$|USD)$/, '') : cell;
    return readingsOf(bare, isWhole(column));
  }

  /** A fraction is better proof than a count, whose `1.234` might be a mistake. */
  private findDecimal({ rows, delimiter }: Table): Cells['decimal'] {
    for (const column of this.numeric.toSorted((a, b) => Number(isWhole(a)) - Number(isWhole(b)))) {
      for (const row of rows) {
        const cell = this.text(row, column);
        const mark = /[.,]/.test(cell) && markOf(this.readings(row, column));
        if (mark) return { mark, proof: `in ${quoted(cell)} on line ${row.line}` };
      }
    }
    return delimiter === ',' ? { mark: '.', proof: 'in any file with commas between its cells' } : null;
  }
}

function isWhole(column: NumberColumn): boolean {
  return !/_(usd|ms)$/.test(column);
}
