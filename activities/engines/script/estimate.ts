import type { ScriptEngine } from '../../../campaign/frozen.ts';
import type { Polling } from '../../../campaign/script.ts';
import type { Estimates } from '../../../campaign/trace.ts';
import type { PlayerRecord } from './records.ts';

export interface EstimateInput {
  tokenizer: ScriptEngine['tokenizer'];
  prompt: string;
  instructions: string | null;
  polling: Polling | null;
}

/** One entry of the modelled transcript. The model takes a turn to write each `call` and `answer`. */
export interface Entry {
  role: 'system' | 'tools' | 'user' | 'call' | 'progress' | 'result' | 'status' | 'answer';
  text: string;
}

const SHELL_TOOL = {
  name: 'shell',
  description: 'Runs a command in the workspace, and returns its output and exit code.',
  inputSchema: { type: 'object', properties: { command: { type: 'string' } }, required: ['command'] },
};

const RUN_CHARS = 4096;
const RUN = new RegExp(String.raw`[\p{L}\p{M}]{1,${RUN_CHARS}}|[^\p{L}\p{N}]{1,${RUN_CHARS}}`, 'gu');

export async function estimate(records: PlayerRecord[], input: EstimateInput): Promise<Estimates> {
  const { size, per_token } = await rulerOf(input.tokenizer);
  const estimates = { visible_bytes: 0, tool_tokens: 0, context_tokens: 0 };
  // An entry starts with a letter and ends a line, and o200k_base has no token across such a seam. So a
  // running sum equals the count of the whole prefix, in linear time.
  let prefix = 0;
  for (const { role, text } of transcriptOf(records, input)) {
    if (role === 'call' || role === 'answer') estimates.context_tokens += Math.ceil(prefix / per_token);
    if (role === 'result' || role === 'progress') {
      estimates.visible_bytes += Buffer.byteLength(text);
      estimates.tool_tokens += Math.ceil(size(text) / per_token);
    }
    prefix += size(`${role}: ${text}\n`);
  }
  return estimates;
}

async function rulerOf(
  tokenizer: EstimateInput['tokenizer'],
): Promise<{ size(text: string): number; per_token: number }> {
  if (tokenizer === 'chars') return { size: (text) => text.length, per_token: 4 };
  const { countTokens } = await import('gpt-tokenizer/encoding/o200k_base');
  const options = { disallowedSpecial: new Set<string>() };
  const size = (text: string): number =>
    cutLongRuns(text).reduce((sum, part) => sum + countTokens(part, options), 0);
  return { size, per_token: 1 };
}

/** The tokenizer takes a run of letters or of marks whole: megabytes of dots would stall the worker. */
function cutLongRuns(text: string): string[] {
  const ends: number[] = [];
  for (const { 0: run, index } of text.matchAll(RUN)) {
    if (run.length >= RUN_CHARS) ends.push(index + run.length);
  }
  return [0, ...ends].map((start, index) => text.slice(start, ends[index]));
}

/** What a model would have read and written, had it chosen these steps. */
export function* transcriptOf(records: PlayerRecord[], input: EstimateInput): Generator<Entry> {
  if (input.instructions) yield { role: 'system', text: input.instructions };
  yield { role: 'tools', text: JSON.stringify([SHELL_TOOL]) };
  for (const record of records) {
    if (record.type !== 'server') continue;
    if (record.instructions) yield { role: 'system', text: record.instructions };
    const tools = record.tools.map((tool) => ({ ...tool, name: `${record.server}.${tool.name}` }));
    yield { role: 'tools', text: JSON.stringify(tools) };
  }
  yield { role: 'user', text: input.prompt };
  for (const record of records) {
    if (record.type === 'answer') yield { role: 'answer', text: record.text };
    if (record.type === 'tool') {
      yield { role: 'call', text: `${record.server}.${record.tool} ${JSON.stringify(record.args)}` };
      yield { role: 'result', text: record.output };
      yield { role: 'status', text: record.ok ? 'ok' : 'error' };
    }
    if (record.type === 'shell') {
      yield { role: 'call', text: `shell ${JSON.stringify({ command: record.command })}` };
      for (const ms of pollTimes(input.polling, record.ms)) {
        yield { role: 'progress', text: `Still running after ${ms / 1000} s.` };
        yield { role: 'call', text: 'shell {"wait":true}' };
      }
      yield { role: 'result', text: record.output };
      yield { role: 'status', text: `exit ${record.exit}` };
    }
  }
}

function* pollTimes(polling: Polling | null, durationMs: number): Generator<number> {
  if (!polling) return;
  yield* polling.after_ms.filter((ms) => ms < durationMs);
  const last = Math.max(0, ...polling.after_ms);
  for (let ms = last + polling.every_ms; ms < durationMs; ms += polling.every_ms) yield ms;
}
