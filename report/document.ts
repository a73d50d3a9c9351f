/** What the terminal and Markdown formats show. Its strings may hold outside text, which each format escapes. */
export type Block =
  | { kind: 'heading'; text: string }
  | { kind: 'paragraph'; text: string; strong?: boolean }
  | { kind: 'list'; items: string[] }
  /** The first `labels` columns are words, and the rest figures. */
  | { kind: 'table'; labels: number; head: string[]; rows: string[][] }
  /** Folded away in Markdown. */
  | { kind: 'details'; title: string; blocks: Block[] };

export const heading = (text: string): Block => ({ kind: 'heading', text });

export const paragraph = (text: string): Block => ({ kind: 'paragraph', text });

export function list(items: string[]): Block[] {
  return items.length > 0 ? [{ kind: 'list', items }] : [];
}

export function table(labels: number, head: string[], rows: string[][]): Block[] {
  return rows.length > 0 ? [{ kind: 'table', labels, head, rows }] : [];
}

export function details(title: string, blocks: Block[]): Block[] {
  return blocks.length > 0 ? [{ kind: 'details', title, blocks }] : [];
}

export function section(title: string, blocks: Block[]): Block[] {
  return blocks.length > 0 ? [heading(title), ...blocks] : [];
}
