/** The tables and lists that the other formats print, as HTML. */
import { number } from '../../analysis/wording.ts';
import type { Block } from '../document.ts';
import { markup, omitted, scrolling, type Content } from './markup.ts';

export interface Section {
  title: string;
  blocks: Block[];
}

const ROWS_IN_PAGE = 6000;
const ROWS_IN_TABLE = { least: 40, most: 1000 };
const LIST_ITEMS = 60;
const ITEM_CHARACTERS = 2000;

/** What comes before the first heading is the verdict and its notes, which the page sets out itself. */
export function sectionsOf(blocks: Block[]): Section[] {
  const sections: Section[] = [];
  for (const block of blocks) {
    if (block.kind === 'heading') sections.push({ title: block.text, blocks: [] });
    else sections.at(-1)?.blocks.push(block);
  }
  return sections;
}

/** The long tables of a page share its rows equally. */
export function rowsPerTable(blocks: Block[]): number {
  const long = (block: Block): Block[] => {
    if (block.kind === 'details') return block.blocks.flatMap(long);
    return block.kind === 'table' && block.rows.length > ROWS_IN_TABLE.least ? [block] : [];
  };
  const share = Math.floor(ROWS_IN_PAGE / blocks.flatMap(long).length);
  return Math.max(ROWS_IN_TABLE.least, Math.min(ROWS_IN_TABLE.most, share));
}

export function renderBlocks(blocks: Block[], mostRows = ROWS_IN_TABLE.least): Content {
  return blocks.map((block) => render(block, mostRows));
}

function render(block: Block, mostRows: number): Content {
  switch (block.kind) {
    case 'heading':
      return markup`<h3>${block.text}</h3>`;
    case 'paragraph':
      return markup`<p>${block.text}</p>`;
    case 'list':
      return [
        markup`<ul>${block.items.slice(0, LIST_ITEMS).map((item) => markup`<li>${shortened(item)}</li>`)}</ul>`,
        rest(block.items.length, LIST_ITEMS, 'lines'),
      ];
    case 'table':
      return [renderTable(block, mostRows), rest(block.rows.length, mostRows, 'rows')];
    case 'details':
      return markup`<details><summary>${block.title}</summary>${renderBlocks(block.blocks, mostRows)}</details>`;
  }
}

function renderTable({ labels, head, rows }: Block & { kind: 'table' }, mostRows: number): Content {
  const top = head.map(
    (text, i) => markup`<th scope="col"${i >= labels && markup` class="figure"`}>${text}</th>`,
  );
  const cell = (text: string, i: number): Content =>
    i < labels ? markup`<th scope="row">${text}</th>` : markup`<td>${text}</td>`;
  const body = rows.slice(0, mostRows).map((row) => markup`<tr>${row.map(cell)}</tr>\n`);
  return scrolling(
    `Table by ${head[0]}`,
    markup`<table><thead><tr>${top}</tr></thead><tbody>${body}</tbody></table>`,
  );
}

function shortened(item: string): Content {
  if (item.length <= ITEM_CHARACTERS) return item;
  return [`${item.slice(0, ITEM_CHARACTERS)}…`, rest(item.length, ITEM_CHARACTERS, 'characters')];
}

export function rest(all: number, shown: number, things: string): Content {
  return (
    all > shown &&
    omitted(markup`The first ${number(shown)} of ${number(all)} ${things} are here.
      <code>steelyard report</code> with <code>--format md</code> has them all.`)
  );
}
