/** What the runner tells a tap, and what the tap tells the runner. Both must start quickly. */
import { objectOf } from '../engines/json.ts';

export type TapConfig = {
  name: string;
  /** The tools to offer, or null for all. */
  tools: string[] | null;
  /** A FIFO that every tap of the try appends lines to. */
  reports: string;
} & ({ command: string; args: string[]; env: Record<string, string> } | { url: string });

/** A list of tools, measured as compact JSON in UTF-8. These are transport bytes, not tokens. */
export interface CatalogSize {
  tools: number;
  bytes: number;
  sha256: string;
  description_bytes: number;
  input_schema_bytes: number;
  output_schema_bytes: number;
}

/** The server's whole `tools/list`, and the part of it that the agent was offered. */
export interface Catalog extends CatalogSize {
  offered: CatalogSize;
  /** The offered tools, as many as fit in a report. */
  names: string[];
}

export type TapReport =
  | { type: 'listed'; server: string; catalog: Catalog }
  | { type: 'call'; server: string; tool: string; ok: boolean; output_bytes: number }
  | { type: 'failed'; server: string; reason: string };

/** Under PIPE_BUF, so that the lines of several taps never interleave. */
const LINE_BYTES = 4095;

export function formatReport(report: TapReport): string {
  const lineOf = (value: TapReport): string => `${JSON.stringify(value)}\n`;
  let line = lineOf(report);
  for (let keep = LINE_BYTES; Buffer.byteLength(line) > LINE_BYTES && keep > 0;) {
    keep = Math.floor(keep * 0.9);
    line = lineOf(shortened(report, keep));
  }
  return line;
}

function shortened(report: TapReport, keep: number): TapReport {
  if (report.type === 'call') return { ...report, tool: clip(report.tool, keep) };
  if (report.type === 'failed') return { ...report, reason: clip(report.reason, keep) };
  return { ...report, catalog: { ...report.catalog, names: report.catalog.names.slice(0, keep) } };
}

function clip(text: string, length: number): string {
  return text.slice(0, length).replace(/[\ud800-\udbff]$/, '');
}

/** The FIFO lies in the sandbox, so a line may be anything. Only known fields of the right type come out. */
export function parseReport(line: string): TapReport | null {
  const { type, server, catalog, tool, ok, output_bytes, reason } = objectOf(parseJson(line));
  if (typeof server !== 'string') return null;
  if (type === 'failed' && typeof reason === 'string') return { type, server, reason };
  if (type === 'call' && typeof tool === 'string' && typeof ok === 'boolean' && isCount(output_bytes)) {
    return { type, server, tool, ok, output_bytes };
  }
  const { offered, names } = objectOf(catalog);
  const [whole, subset] = [parseSize(catalog), parseSize(offered)];
  if (type !== 'listed' || !whole || !subset || !Array.isArray(names)) return null;
  if (!names.every((name) => typeof name === 'string')) return null;
  return { type, server, catalog: { ...whole, offered: subset, names } };
}

function parseSize(value: unknown): CatalogSize | null {
  const { sha256, tools, bytes, description_bytes, input_schema_bytes, output_schema_bytes } =
    objectOf(value);
  const counts = { tools, bytes, description_bytes, input_schema_bytes, output_schema_bytes };
  if (typeof sha256 !== 'string' || !Object.values(counts).every(isCount)) return null;
  return { ...counts, sha256 } as CatalogSize;
}

function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
