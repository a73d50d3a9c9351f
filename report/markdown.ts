import type { Report } from '../analysis/report-schema.ts';
import { blocksOf } from './blocks.ts';
import type { Block } from './document.ts';
import { inline } from './text.ts';

export function renderMarkdown(report: Report): string {
  return `${blocksOf(report, true).map(render).join('\n\n')}\n`;
}

/** Text that GitHub shows as written: no markup, and no link, mention or issue reference. */
function escape(text: string): string {
  const marked = inline(text)
    .trim()
    .replace(
      /[\\`*[\]|~]|(?<![a-z\d])_|_(?![a-z\d])|\$(?!\d)|^[#+]|^-(?![\d$]|$)|(?<=^\d+)[.)](?= )/gi,
      '\\$&',
    );
  return escapeHtml(marked);
}

function escapeHtml(text: string): string {
  return text
    .replace(/[&<>]/g, (character) => ({ '&': '&amp;', '<': '&lt;', '>': '&gt;' })[character]!)
    .replace(/(?<=[@#]|:(?=\/\/)|www(?=\.))/gi, '<!-- -->');
}

function render(block: Block): string {
  switch (block.kind) {
    case 'heading':
      return `### ${escape(block.text)}`;
    case 'paragraph':
      return block.strong ? `**${escape(block.text)}**` : escape(block.text);
    case 'list':
      return block.items.map((item) => `- ${escape(item)}`).join('\n');
    case 'table': {
      const line = (cells: string[]): string => `| ${cells.join(' | ')} |`;
      const rule = block.head.map((_, i) => (i < block.labels ? '---' : '---:'));
      return [block.head.map(escape), rule, ...block.rows.map((row) => row.map(escape))].map(line).join('\n');
    }
    case 'details': {
      // A summary is HTML, where backslashes would show.
      const title = escapeHtml(inline(block.title));
      return [`<details><summary>${title}</summary>`, ...block.blocks.map(render), '</details>'].join('\n\n');
    }
  }
}
