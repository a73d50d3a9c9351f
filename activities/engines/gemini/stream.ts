/** `gemini --output-format stream-json`. */
import type { Ending, Trace } from '../../../campaign/trace.ts';
import type { Usage } from '../../../campaign/usage.ts';
import { countOf, objectOf, stringOf, textOf, type Json } from '../json.ts';
import {
  emptyTrace,
  endingOf,
  linesOf,
  NO_RESULT,
  note,
  reported,
  resultOf,
  splitMcpName,
} from '../stream.ts';
import type { CallEvent } from '../stream.ts';

/** What the shell tool appends to the output of a command that failed. */
const FAILED =
  /(^|\n)(Exit Code: -?[1-9]\d*|Signal: \w+)(\n(Signal|Background PIDs|Process Group PGID): .*)*$|^Command (exited with code|terminated by signal|failed|cancelled|was automatically cancelled)/;

/** The loop detector drops the response that would make one more of these, and lets the agent go on. */
const REPEATS_BEFORE_LOOP = 4;

export function read(transcript: Buffer, servers: string[]): Trace {
  const trace = emptyTrace();
  const calls = new Map<unknown, CallEvent>();
  /** An error that the final event may call a success. */
  let stopped: Ending | null = null;
  /** The model has been sent something, and has said nothing since. */
  let unanswered = false;
  const repeats = { call: '', count: 0 };
  for (const line of linesOf(transcript, trace)) {
    if (line.type === 'init') trace.model = stringOf(line.model);
    else if (line.type === 'message' && line.role === 'user') unanswered = true;
    else if (line.type === 'message') {
      unanswered = false;
      addText(trace, textOf(line.content), line.delta === true);
    } else if (line.type === 'tool_use') {
      const call = callOf(line, servers);
      calls.set(line.tool_id, call);
      trace.events.push(call);
      const same = JSON.stringify(call);
      Object.assign(repeats, { call: same, count: same === repeats.call ? repeats.count + 1 : 1 });
      if (repeats.count === REPEATS_BEFORE_LOOP) {
        note(
          trace,
          "The agent repeated a call, and Gemini CLI's loop detector may have cut a response from its totals",
        );
      }
    } else if (line.type === 'tool_result') {
      unanswered = true;
      const call = calls.get(line.tool_id);
      if (call) addResult(call, line);
    } else if (line.type === 'error') {
      const ending = errorOf(textOf(line.message));
      if (line.severity === 'warning' && ending.kind !== 'limit') note(trace, textOf(line.message));
      else trace.ending = stopped = ending;
    } else if (line.type === 'result') {
      trace.turns++;
      trace.ending = conclusionOf(line, stopped, unanswered);
      trace.usage = usageOf(objectOf(line.stats)) ?? trace.usage;
      trace.model = busiestModel(objectOf(objectOf(line.stats).models)) ?? trace.model;
    }
  }
  return trace;
}

function addText(trace: Trace, text: string, delta: boolean): void {
  const last = trace.events.at(-1);
  if (delta && last?.kind === 'message') trace.answer = last.text += text;
  else trace.events.push({ kind: 'message', text: (trace.answer = text) });
}

function callOf({ tool_name: name, parameters: args = null }: Json, servers: string[]): CallEvent {
  if (name === 'run_shell_command')
    return { kind: 'command', command: textOf(objectOf(args).command), ...NO_RESULT };
  const mcp = splitMcpName(textOf(name), '_', servers);
  return mcp
    ? { kind: 'mcp', ...mcp, args, ...NO_RESULT }
    : { kind: 'tool', tool: textOf(name), args, ...NO_RESULT };
}

function addResult(call: CallEvent, line: Json): void {
  const output = textOf(line.output) || textOf(objectOf(line.error).message);
  // Only the two ends are searched, so that the time doesn't depend on the output.
  const ends = output.length > 1000 ? `${output.slice(0, 100)}…${output.slice(-900)}` : output;
  const failed = line.status === 'error' || (call.kind === 'command' && FAILED.test(ends));
  Object.assign(call, resultOf(!failed, output));
}

function errorOf(detail: string): Ending {
  if (/loop detected|max(imum)? session turns/i.test(detail))
    return { kind: 'limit', limit: 'turns', detail };
  return endingOf(detail || 'Gemini CLI failed and gave no reason');
}

function conclusionOf(result: Json, stopped: Ending | null, unanswered: boolean): Ending {
  const message = textOf(objectOf(result.error).message ?? result.error);
  if (result.status === 'error') return message || !stopped ? errorOf(message) : stopped;
  if (stopped) return stopped;
  if (!unanswered) return { kind: 'finished' };
  const detail = 'Gemini CLI stopped without an answer, as it does when it expects the context to overflow';
  return { kind: 'limit', limit: 'context', detail };
}

function usageOf(stats: Json): Usage | null {
  const input = countOf(stats.input_tokens);
  // No response is empty, so a zero means that the provider never sent the final counts.
  const visible = countOf(stats.output_tokens) || null;
  const total = countOf(stats.total_tokens);
  // Thinking is in the total alone.
  const thinking =
    input === null || visible === null || total === null ? null : countOf(total - input - visible);
  return reported({
    input_tokens: input,
    cached_input_tokens: countOf(stats.cached),
    cache_write_tokens: 0,
    output_tokens: visible === null ? null : visible + (thinking ?? 0),
    reasoning_tokens: thinking,
  });
}

/** `init` names the model that was asked for, even where the CLI sent another. */
function busiestModel(models: Json): string | undefined {
  const tokens = (name: string): number => countOf(objectOf(models[name]).total_tokens) ?? 0;
  return Object.keys(models).toSorted((a, b) => tokens(b) - tokens(a))[0];
}
