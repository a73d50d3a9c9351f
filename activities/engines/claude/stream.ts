/** `claude --print --output-format stream-json --verbose`. */
import type { Ending, Trace } from '../../../campaign/trace.ts';
import { sumUsage, type Usage } from '../../../campaign/usage.ts';
import { countOf, isObject, listOf, objectOf, objectsOf, stringOf, textOf, type Json } from '../json.ts';
import { emptyTrace, endingOf, linesOf, NO_RESULT, reported, resultOf, splitMcpName } from '../stream.ts';
import type { CallEvent } from '../stream.ts';
import { WEB_TOOLS } from './launch.ts';
import { usageOf } from './wire.ts';

/** The structured answer travels as a call to this tool, and isn't one of the agent's calls. */
export const ANSWER_TOOL = 'StructuredOutput';

export function read(transcript: Buffer, servers: string[]): Trace {
  const trace = emptyTrace();
  const calls = new Map<unknown, CallEvent>();
  /** Usage repeats on each block of a message; the last has the most. */
  const messages = new Map<unknown, Json>();
  const results: Json[] = [];
  let init: Json = {};
  for (const line of linesOf(transcript, trace)) {
    const message = objectOf(line.message);
    if (line.type === 'system' && line.subtype === 'init') init = line;
    else if (line.type === 'user') addResults(calls, line);
    else if (line.type === 'result') results.push(line);
    else if (line.type === 'assistant' && (line.error || message.model === '<synthetic>')) {
      // The CLI's own words for an API error, not the model's.
      if (!line.parent_tool_use_id)
        trace.ending = endingOf(`${textOf(message.content)} ${textOf(line.error)}`);
    } else if (line.type === 'assistant') {
      // Until a message has its stop reason, its output count is a placeholder.
      const unfinished = message.stop_reason === null ? { output_tokens: null } : {};
      if (isObject(message.usage))
        messages.set(message.id ?? messages.size, { ...message.usage, ...unfinished });
      addBlocks(trace, calls, line, servers);
    }
  }
  const last = results.at(-1);
  const byModel = objectOf(
    results.findLast((result) => Object.keys(objectOf(result.modelUsage))[0])?.modelUsage,
  );
  trace.turns = results.length;
  trace.tools = Array.isArray(init.tools) ? init.tools.flatMap((tool) => stringOf(tool) ?? []) : null;
  trace.model ??= stringOf(init.model) ?? Object.keys(byModel)[0] ?? null;
  trace.usage =
    total(Object.values(byModel).map((usage) => modelUsageOf(objectOf(usage)))) ??
    total(objectsOf(results.map((result) => result.usage)).map(usageOf)) ??
    total([...messages.values()].map(usageOf));
  if (last) conclude(trace, last);
  addIssues(trace, init, results);
  return trace;
}

function addBlocks(trace: Trace, calls: Map<unknown, CallEvent>, line: Json, servers: string[]): void {
  const message = objectOf(line.message);
  const main = !line.parent_tool_use_id;
  if (main) trace.model = stringOf(message.model) ?? trace.model;
  const realNames = new Map(objectsOf(line.tool_use_meta).map((meta) => [meta.id, stringOf(meta.tool_name)]));
  for (const block of objectsOf(message.content)) {
    if (block.type === 'text') {
      trace.events.push({ kind: 'message', text: textOf(block.text) });
      if (main) trace.answer = textOf(block.text);
    }
    if (block.type !== 'tool_use' || block.name === ANSWER_TOOL) continue;
    if (block.id !== undefined && calls.has(block.id)) continue;
    const call = callOf(block, servers);
    if (call.kind === 'mcp') call.tool = realNames.get(block.id) ?? call.tool;
    calls.set(block.id, call);
    trace.events.push(call);
  }
}

function callOf({ name, input: args = null }: Json, servers: string[]): CallEvent {
  if (name === 'Bash') return { kind: 'command', command: textOf(objectOf(args).command), ...NO_RESULT };
  const mcp = splitMcpName(textOf(name), '__', servers);
  return mcp
    ? { kind: 'mcp', ...mcp, args, ...NO_RESULT }
    : { kind: 'tool', tool: textOf(name), args, ...NO_RESULT };
}

function addResults(calls: Map<unknown, CallEvent>, line: Json): void {
  const detail = objectOf(line.tool_use_result);
  for (const block of objectsOf(objectOf(line.message).content)) {
    const call = block.type === 'tool_result' && calls.get(block.tool_use_id);
    if (!call) continue;
    // An exit code that Claude Code excuses, such as grep's 1, comes with an interpretation.
    const ok = block.is_error !== true && !detail.returnCodeInterpretation;
    Object.assign(call, resultOf(detail.backgroundTaskId ? null : ok, textOf(block.content)));
  }
}

function total(parts: Usage[]): Usage | null {
  return reported(sumUsage(parts));
}

/** Unlike `usage`, these cover sub-agents and compaction. */
function modelUsageOf(usage: Json): Usage {
  return usageOf({
    input_tokens: usage.inputTokens,
    cache_read_input_tokens: usage.cacheReadInputTokens,
    cache_creation_input_tokens: usage.cacheCreationInputTokens,
    output_tokens: usage.outputTokens,
    output_tokens_details: { thinking_tokens: usage.thinkingTokens },
  });
}

function conclude(trace: Trace, result: Json): void {
  // An API error has the subtype `success` too.
  const gaveUp = result.subtype === 'error_max_structured_output_retries';
  if (!gaveUp && (result.is_error === true || textOf(result.subtype).startsWith('error'))) {
    trace.ending = errorOf(result, trace.ending);
    return;
  }
  trace.ending = { kind: 'finished' };
  const structured = result.structured_output ?? null;
  trace.answer = structured === null ? (stringOf(result.result) ?? trace.answer) : JSON.stringify(structured);
}

function errorOf(result: Json, earlier: Ending): Ending {
  const words = [result.result, result.error, ...listOf(result.errors)].flatMap(
    (part) => stringOf(part) ?? [],
  );
  const detail = words.join('; ') || `Claude Code ended with an error (${textOf(result.subtype)})`;
  if (result.subtype === 'error_max_turns') return { kind: 'limit', limit: 'turns', detail };
  if (result.subtype === 'error_max_budget_usd') return { kind: 'limit', limit: 'tokens', detail };
  if (result.terminal_reason === 'prompt_too_long') return { kind: 'limit', limit: 'context', detail };
  const ending = endingOf(detail, countOf(result.api_error_status));
  return ending.kind === 'broken' && earlier.kind !== 'broken' ? earlier : ending;
}

/** Claude Code reports success through each of these. */
function addIssues(trace: Trace, init: Json, results: Json[]): void {
  for (const { name, status } of objectsOf(init.mcp_servers)) {
    // A pending server may yet connect.
    if (status === 'connected' || status === 'pending') continue;
    const reason = `MCP server ${textOf(name)} did not start: ${textOf(status)}`;
    trace.issues.push({ stage: 'mcp', reason, effect: 'error' });
  }
  const denials = results.flatMap((result) => objectsOf(result.permission_denials));
  for (const tool of new Set(denials.map((denial) => textOf(denial.tool_name)))) {
    const effect = Object.values(WEB_TOOLS).includes(tool) ? 'note' : 'error';
    trace.issues.push({ stage: 'agent', reason: `Claude Code denied the agent its ${tool} tool`, effect });
  }
  const answered = results.some((result) => (result.structured_output ?? null) !== null);
  if (trace.ending.kind === 'finished' && trace.tools?.includes(ANSWER_TOOL) && !answered) {
    trace.issues.push({ stage: 'answer', reason: 'The agent gave no structured answer', effect: 'failed' });
  }
}
