/**
 * A spreadsheet runs a cell that starts like a formula, and in some locales starts a cell at every semicolon.
 * An apostrophe stops it. Text that has one there already gets another, so that the guard can be undone.
 */
const FORMULA = String.raw`(?='*\s*[=+\-@＝＋－＠])`;
const UNGUARDED = new RegExp(`(?<=^|;)${FORMULA}`, 'g');
const GUARDED = new RegExp(`(?<=^|;)'${FORMULA}`, 'g');

export function guard(text: string): string {
  return text.replace(UNGUARDED, "'");
}

export function unguard(cell: string): string {
  return cell.includes("'") ? cell.replace(GUARDED, '') : cell;
}
