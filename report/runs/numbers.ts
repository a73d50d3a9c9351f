/** Numbers as spreadsheets write them. A file has one decimal mark, and the other mark groups thousands. */
export type Mark = '.' | ',';

/** What a cell means under each decimal mark. Null where it can't be read that way. */
export type Readings = Record<Mark, number | null>;

const grammar = (mark: Mark, group: Mark): RegExp =>
  new RegExp(
    `^[+-]?(?=[${mark}]?\\d)(\\d*|[1-9]\\d{0,2}([${group}\\s'’]\\d{2,3})*[${group}\\s'’]\\d{3})([${mark}]\\d*)?(e[+-]?\\d+)?$`,
    'i',
  );
const GRAMMARS = { '.': grammar('.', ','), ',': grammar(',', '.') };
const LONGEST = 64;

export function readingsOf(cell: string, whole: boolean): Readings {
  const read = (mark: Mark): number | null => {
    if (cell.length > LONGEST || !GRAMMARS[mark].test(cell)) return null;
    const value = Number(cell.replace(mark === '.' ? /[,\s'’]/g : /[.\s'’]/g, '').replace(',', '.'));
    return whole && !Number.isInteger(value) ? null : value;
  };
  return { '.': read('.'), ',': read(',') };
}

/** The mark that a cell proves, by having only one reading. */
export function markOf(readings: Readings): Mark | null {
  if ((readings['.'] === null) === (readings[','] === null)) return null;
  return readings['.'] === null ? ',' : '.';
}
