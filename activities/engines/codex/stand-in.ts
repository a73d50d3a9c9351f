/** Newer models call every tool from JavaScript in `exec`; older ones get functions and a tool search. */
import type { Call, Dialect, Reply } from '../engine.ts';
import { listOf, objectOf, objectsOf, parseObject, stringOf, textOf, type Json } from '../json.ts';
import { squash } from '../stream.ts';
import { toolsOf } from './wire.ts';

/** The longest that Codex lets a command, and then a poll of it, wait. */
const FIRST_WAIT_MS = 30_000;
const POLL_WAIT_MS = 300_000;

export const dialect: Dialect = {
  parts: (request) =>
    [
      request.instructions,
      ...listOf(request.tools),
      objectOf(request.text).format,
      ...listOf(request.input),
    ].filter(Boolean),

  isTurn(path, request) {
    const metadata = parseObject(textOf(objectOf(request.client_metadata)['x-codex-turn-metadata']));
    return path === '/v1/responses' && (metadata?.request_kind ?? 'turn') === 'turn';
  },

  shell(request, command) {
    const args = { cmd: command, yield_time_ms: FIRST_WAIT_MS };
    if (!textOf(offered(request, 'exec')?.description).includes('exec_command(args')) {
      return callTo(request, 'exec_command', args);
    }
    return callTo(
      request,
      'exec',
      `let r = await tools.exec_command(${JSON.stringify(args)}); text(r.output);\n` +
        `while (r.session_id) { r = await tools.write_stdin({session_id: r.session_id, yield_time_ms: ${POLL_WAIT_MS}}); text(r.output); }\n` +
        'text(r.exit_code);',
    );
  },

  mcp(request, server, tool, args) {
    const wanted = squash(`mcp${server}${tool}`);
    const direct = toolsOf(request).find(
      (each) => squash(textOf(each.namespace) + textOf(each.name)) === wanted,
    );
    if (direct)
      return { name: textOf(direct.name), namespace: stringOf(direct.namespace) ?? undefined, input: args };
    const shown = [
      offered(request, 'exec')?.description,
      ...objectsOf(request.input).map((item) => item.output),
    ];
    const name = shown
      .flatMap((text) => textOf(text).match(/\bmcp__\w+(?=\(args)/g) ?? [])
      .find((each) => squash(each) === wanted);
    return name ? callTo(request, 'exec', `text(await tools.${name}(${JSON.stringify(args)}));`) : null;
  },

  discover(request, server, tool) {
    if (toolsOf(request).some((each) => each.type === 'tool_search')) {
      return { name: 'tool_search', input: { query: `${server} ${tool}` } };
    }
    const wanted = squash(`mcp${server}${tool}`);
    const test = `t.name.toLowerCase().replace(/[^a-z0-9]/g, '') === '${wanted}'`;
    return callTo(request, 'exec', `text(ALL_TOOLS.filter((t) => ${test}));`);
  },

  poll(request) {
    const output = textOf(objectsOf(request.input).findLast((item) => item.output)?.output);
    const header = output.split('Output:', 1)[0]!;
    const cell = /Script running with cell ID (\S+)/.exec(header)?.[1];
    if (cell) return callTo(request, 'wait', { cell_id: cell, yield_time_ms: POLL_WAIT_MS });
    const session = /Process running with session ID (\d+)/.exec(header)?.[1];
    if (!session) return null;
    return callTo(request, 'write_stdin', { session_id: Number(session), yield_time_ms: POLL_WAIT_MS });
  },

  answer: () => null,

  isStreamed: (_path, request) => request.stream === true,

  encode({ says, model, usage }) {
    const item = itemOf(says);
    const started = { id: 'resp_stand_in', object: 'response', model, status: 'in_progress', output: [] };
    const whole = {
      ...started,
      status: 'completed',
      output: [item],
      usage: usage && {
        input_tokens: usage.input_tokens,
        input_tokens_details: {
          cached_tokens: usage.cached_input_tokens,
          cache_write_tokens: usage.cache_write_tokens,
        },
        output_tokens: usage.output_tokens,
        output_tokens_details: { reasoning_tokens: usage.reasoning_tokens },
        total_tokens: usage.input_tokens + usage.output_tokens,
      },
    };
    const events = [
      { type: 'response.created', response: started },
      { type: 'response.output_item.added', output_index: 0, item },
      { type: 'response.output_item.done', output_index: 0, item },
      { type: 'response.completed', response: whole },
    ];
    return { events, whole };
  },
};

function offered(request: Json, name: string): Json | undefined {
  return toolsOf(request).find((tool) => tool.name === name && tool.type !== 'namespace');
}

export function callTo(request: Json, name: string, input: unknown): Call | null {
  const tool = offered(request, name);
  return tool ? { name, input, namespace: stringOf(tool.namespace) ?? undefined } : null;
}

function itemOf(says: Reply['says']): Json {
  if ('text' in says) {
    return { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: says.text }] };
  }
  const { name, namespace, input } = says.call;
  const call = { call_id: says.id, status: 'completed' };
  if (name === 'tool_search')
    return { type: 'tool_search_call', ...call, execution: 'client', arguments: input };
  if (typeof input === 'string') return { type: 'custom_tool_call', ...call, name, namespace, input };
  return { type: 'function_call', ...call, name, namespace, arguments: JSON.stringify(input) };
}
