/** Runs recorded elsewhere, and what must be true of them whichever file they came in. */
import type { Attempt, CampaignRow } from '../../analysis/results.ts';
import { InputError } from '../../campaign/errors.ts';

export const NAME_LENGTH = 200;
/** A million of these still add up exactly. */
export const MOST_TOKENS = 1e9;

export const KEYS = ['engine', 'task', 'arm', 'sample', 'outcome'] as const;
export const TEXTS = ['reason', 'model', 'cli_version', 'fingerprint', 'stopped_by'] as const;

const INT = 2 ** 31 - 1;
const BYTES = 2 ** 50;

/** Each figure of a try, with the most that it may be. */
export const FIGURES = {
  input_tokens: MOST_TOKENS,
  cached_input_tokens: MOST_TOKENS,
  cache_write_tokens: MOST_TOKENS,
  output_tokens: MOST_TOKENS,
  reasoning_tokens: MOST_TOKENS,
  cost_usd: 1e9,
  cli_total_tokens: 2 * MOST_TOKENS,
  visible_bytes: BYTES,
  tool_tokens: MOST_TOKENS,
  context_tokens: BYTES,
  responses: INT,
  messages: INT,
  tool_calls: INT,
  command_output_bytes: BYTES,
  mcp_output_bytes: BYTES,
  changed_paths: INT,
  patch_bytes: BYTES,
  agent_ms: 1e12,
  cpu_ms: 1e12,
  peak_memory_bytes: BYTES,
} as const;

export const NUMBERS = {
  sample: INT,
  position: INT,
  ...FIGURES,
  uncached_input_tokens: MOST_TOKENS,
  total_tokens: 2 * MOST_TOKENS,
} as const;

/** What a raw-runs file says of a task, beside its figures. */
export type Details = Record<string, unknown>;

/** What is absent is unknown. */
export type Run = Pick<Attempt, (typeof KEYS)[number]> &
  Partial<Pick<Attempt, 'position' | (typeof TEXTS)[number] | keyof typeof FIGURES>> & { details?: Details };

export interface Runs extends Pick<CampaignRow, 'name' | 'baseline' | 'paired' | 'source'> {
  runs: Run[];
}

/** `where` is the file, and the line and column if there is one. */
export function refuse(where: string, expected: string, got: string, fix: string): never {
  throw new InputError(`${where}: expected ${expected}, got ${got}. ${fix}`);
}

export function quoted(text: string): string {
  return text === '' ? 'nothing' : JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);
}

export function isName(text: string): boolean {
  return text !== '' && text.length <= NAME_LENGTH && !/[\p{Cc}\p{Cs}]/u.test(text);
}

export const NAME_RULE = `a name of 1 to ${NAME_LENGTH} characters on one line`;

export function isRehearsal(name: string): boolean {
  return name.endsWith('.rehearsal');
}

/** A rehearsal keeps its suffix under any name, so that no query takes its rows for paid ones. */
export function storedName(name: string, rehearsal: boolean): string {
  const stored = rehearsal && !isRehearsal(name) ? `${name}.rehearsal` : name;
  return isName(name) && isName(stored)
    ? stored
    : refuse('--name', NAME_RULE, quoted(name), 'Choose another.');
}
