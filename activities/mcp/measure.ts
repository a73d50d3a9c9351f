import { createHash } from 'node:crypto';
import { objectOf } from '../engines/json.ts';
import { type Catalog, type CatalogSize } from './reports.ts';

export function nameOf(tool: unknown): string {
  return String(objectOf(tool).name);
}

export function catalogOf(whole: unknown[], offered: unknown[]): Catalog {
  return { ...sizeOf(whole), offered: sizeOf(offered), names: offered.map(nameOf) };
}

function sizeOf(tools: unknown[]): CatalogSize {
  const json = JSON.stringify(tools);
  const bytesOf = (field: string): number =>
    tools.reduce<number>((sum, tool) => sum + Buffer.byteLength(textOf(objectOf(tool)[field])), 0);
  return {
    tools: tools.length,
    bytes: Buffer.byteLength(json),
    sha256: createHash('sha256').update(json).digest('hex'),
    description_bytes: bytesOf('description'),
    input_schema_bytes: bytesOf('inputSchema'),
    output_schema_bytes: bytesOf('outputSchema'),
  };
}

/** What a tool's result shows a model: every block of content, or else the structured form. */
export function resultText(result: unknown): string {
  const { content, structuredContent } = objectOf(result);
  if (!Array.isArray(content) || content.length === 0) return textOf(structuredContent);
  return content.map((block) => textOf(objectOf(block).text ?? block)).join('\n');
}

function textOf(value: unknown): string {
  return typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
}
