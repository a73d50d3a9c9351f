/** `codex exec --json`. */
import type { Trace } from '../../../campaign/trace.ts';
import type { Usage } from '../../../campaign/usage.ts';
import { countOf, objectOf, stringOf, textOf, type Json } from '../json.ts';
import { emptyTrace, endingOf, linesOf, note, reported, resultOf, UNFINISHED } from '../stream.ts';
import type { CallEvent } from '../stream.ts';

export function read(transcript: Buffer): Trace {
  const trace = emptyTrace();
  /** Where each call that has started stands in the events. */
  const open = new Map<unknown, number>();
  for (const line of linesOf(transcript, trace)) {
    trace.model = stringOf(line.model) ?? trace.model;
    switch (line.type) {
      case 'turn.started':
        trace.ending = UNFINISHED;
        break;
      case 'turn.completed':
        trace.turns++;
        trace.ending = { kind: 'finished' };
        // Cumulative over the thread.
        trace.usage = usageOf(objectOf(line.usage));
        break;
      case 'turn.failed':
      case 'error':
        // A notice of a retry is overruled by the event that ends the turn.
        trace.ending = endingOf(errorText(line));
        trace.usage = usageOf(objectOf(line.usage)) ?? trace.usage;
        break;
      case 'item.started':
      case 'item.completed':
        addItem(trace, open, objectOf(line.item), line.type === 'item.completed');
    }
  }
  return trace;
}

function errorText(line: Json): string {
  const error = objectOf(line.error);
  const words = [line.message, line.error, error.message, error.code].flatMap((part) => stringOf(part) ?? []);
  return words.join(' ') || 'Codex failed and gave no reason';
}

function usageOf(usage: Json): Usage | null {
  return reported({
    input_tokens: countOf(usage.input_tokens),
    cached_input_tokens: countOf(usage.cached_input_tokens),
    cache_write_tokens: countOf(usage.cache_write_input_tokens),
    output_tokens: countOf(usage.output_tokens),
    reasoning_tokens: countOf(usage.reasoning_output_tokens),
  });
}

function addItem(trace: Trace, open: Map<unknown, number>, item: Json, completed: boolean): void {
  if (item.type === 'reasoning' || typeof item.type !== 'string') return;
  if (item.type === 'error') return note(trace, `Codex warned: ${textOf(item.message)}`);
  if (item.type === 'agent_message') {
    if (!completed) return;
    trace.answer = textOf(item.text);
    trace.events.push({ kind: 'message', text: trace.answer });
    return;
  }
  const index = open.get(item.id) ?? trace.events.length;
  trace.events[index] = callOf(item, completed);
  if (completed) open.delete(item.id);
  else open.set(item.id, index);
}

function callOf(item: Json, completed: boolean): CallEvent {
  const { id: _id, type, status = 'completed', ...args } = item;
  const ok = completed && status !== 'in_progress' ? status === 'completed' && !item.error : null;
  if (type === 'command_execution') {
    const result = resultOf(ok && (item.exit_code ?? 0) === 0, textOf(item.aggregated_output));
    return { kind: 'command', command: unwrapShell(textOf(item.command)), ...result };
  }
  if (type !== 'mcp_tool_call') {
    return { kind: 'tool', tool: textOf(item.tool ?? type), args, ...resultOf(ok, '') };
  }
  const result = objectOf(item.result);
  const structured = result.structured_content ? JSON.stringify(result.structured_content) : '';
  return {
    kind: 'mcp',
    server: textOf(item.server),
    tool: textOf(item.tool),
    args: item.arguments ?? null,
    ...resultOf(ok, textOf(result.content) || structured || textOf(objectOf(item.error).message)),
  };
}

/** `/bin/bash -lc 'make test'` is `make test`. Anything but one quoted word after the flag stays as it is. */
export function unwrapShell(command: string): string {
  const wrapper = /^(?:\S*\/)?(?:ba|z|da)?sh -l?c /.exec(command);
  if (!wrapper) return command;
  let script = '';
  let quote = '';
  for (let at = wrapper[0].length; at < command.length; at++) {
    const character = command[at]!;
    const next = command[at + 1] ?? '';
    if (character === quote) quote = '';
    else if (!quote && (character === "'" || character === '"')) quote = character;
    else if (!quote && character === ' ') return command;
    else if (character === '\\' && (!quote || (quote === '"' && '$`"\\'.includes(next)))) {
      script += next;
      at++;
    } else script += character;
  }
  return quote ? command : script;
}
