import type { Report } from '../analysis/report-schema.ts';
import { plain } from '../campaign/text.ts';
import { blocksOf } from './blocks.ts';
import type { Block } from './document.ts';

const COLUMNS = 100;
const GAP = '  ';
const NARROWEST = 8;

export function renderText(report: Report, full = false): string {
  return `${blocksOf(report, full)
    .map(render)
    .join('\n\n')
    .replaceAll(/(?<=^─+)\n\n/gm, '\n')}\n`;
}

/** On one line, so that outside text can't pose as a line of the report. */
export function inline(text: string): string {
  return plain(text).replace(/[\t\n\u2028\u2029]+/g, ' ');
}

function render(block: Block): string {
  switch (block.kind) {
    case 'heading':
      return `${wrap(block.text, '')}\n${'─'.repeat(Math.min(COLUMNS, inline(block.text).length))}`;
    case 'paragraph':
      return wrap(block.text, '');
    case 'list':
      return block.items.map((item) => wrap(`- ${item}`, '  ')).join('\n');
    case 'table':
      return renderTable(block);
    case 'details':
      return `${wrap(`${block.title}:`, '')}\n${block.blocks.map(render).join('\n\n')}`;
  }
}

function wrap(text: string, indent: string): string {
  const width = COLUMNS - indent.length;
  const lines = inline(text).match(new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S{${width}}`, 'gu')) ?? [];
  return lines.map((line) => line.trimEnd()).join(`\n${indent}`);
}

/** Names are cut to fit. Figures never are. */
function renderTable({ labels, head, rows }: Block & { kind: 'table' }): string {
  const [top, ...body] = [head, ...rows].map((row) => row.map(inline)) as [string[], ...string[][]];
  const least = top.map((_, i) => body.reduce((most, row) => Math.max(most, row[i]!.length), 0));
  const widths = top.map((cell, i) => Math.min(COLUMNS, Math.max(cell.length, least[i]!)));
  const floors = widths.map((width, i) => Math.min(width, Math.max(NARROWEST, i < labels ? 0 : least[i]!)));
  let over = widths.reduce((all, width) => all + width + GAP.length, -GAP.length) - COLUMNS;
  for (; over > 0; over--) {
    const slack = widths.map((width, i) => (width > floors[i]! ? width : 0));
    if (Math.max(...slack) === 0) break;
    widths[slack.indexOf(Math.max(...slack))]!--;
  }
  const fit = (cell: string, i: number): string => {
    const width = widths[i]!;
    const cut =
      cell.length > width
        ? `${cell.slice(0, width >> 1)}…${cell.slice(cell.length - ((width - 1) >> 1))}`
        : cell;
    return i < labels ? cut.padEnd(width) : cut.padStart(width);
  };
  return [top, ...body].map((row) => row.map(fit).join(GAP)).join('\n');
}
