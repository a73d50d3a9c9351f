import type { Call, Dialect } from '../engine.ts';
import { listOf, objectsOf, parseObject, textOf, type Json } from '../json.ts';
import { squash } from '../stream.ts';
import { ANSWER_TOOL } from './stream.ts';

/** Claude Code lowers it to the try's time limit. */
const SHELL_TIMEOUT_MS = 86_400_000;

export const dialect: Dialect = {
  parts: (request) =>
    [...listOf(request.tools), request.system, ...objectsOf(request.messages).map(inBlocks)].filter(Boolean),

  isTurn(_path, request) {
    const asked = textOf(objectsOf(request.messages).findLast((message) => message.role === 'user')?.content);
    // A compaction keeps the tools, for the cache's sake.
    return listOf(request.tools).length > 0 && !asked.includes('Your task is to create a detailed summary');
  },

  shell: (request, command) => callTo(request, 'Bash', { command, timeout: SHELL_TIMEOUT_MS }),

  mcp(request, server, tool, args) {
    const name = mcpName(JSON.stringify(objectsOf(request.tools).map((each) => each.name)), server, tool);
    return name ? { name, input: args } : null;
  },

  discover(request, server, tool) {
    const listed = objectsOf(request.messages).map((message) => textOf(message.content));
    const name = mcpName(listed.join('\n'), server, tool);
    return name ? callTo(request, 'ToolSearch', { query: `select:${name}` }) : null;
  },

  poll: () => null,

  answer(request, text) {
    const answer = parseObject(text);
    return answer && callTo(request, ANSWER_TOOL, answer);
  },

  isStreamed: (_path, request) => request.stream === true,

  encode({ says, model, usage }) {
    const [block, empty, delta] =
      'text' in says
        ? [{ type: 'text', text: says.text }, { text: '' }, { type: 'text_delta', text: says.text }]
        : [
            { type: 'tool_use', id: says.id, name: says.call.name, input: says.call.input },
            { input: {} },
            { type: 'input_json_delta', partial_json: JSON.stringify(says.call.input) },
          ];
    const input = usage && {
      input_tokens: usage.input_tokens - usage.cached_input_tokens - usage.cache_write_tokens,
      cache_read_input_tokens: usage.cached_input_tokens,
      cache_creation_input_tokens: usage.cache_write_tokens,
    };
    const output = usage && {
      output_tokens: usage.output_tokens,
      output_tokens_details: { thinking_tokens: usage.reasoning_tokens },
    };
    const message = { id: `msg_${crypto.randomUUID()}`, type: 'message', role: 'assistant', model };
    const stop = { stop_reason: 'text' in says ? 'end_turn' : 'tool_use', stop_sequence: null };
    const opening = input ? { ...input, output_tokens: 1 } : {};
    return {
      events: [
        { type: 'message_start', message: { ...message, content: [], stop_reason: null, usage: opening } },
        { type: 'content_block_start', index: 0, content_block: { ...block, ...empty } },
        { type: 'content_block_delta', index: 0, delta },
        { type: 'content_block_stop', index: 0 },
        { type: 'message_delta', delta: stop, usage: { ...output } },
        { type: 'message_stop' },
      ],
      whole: { ...message, ...stop, content: [block], usage: { ...input, ...output } },
    };
  },
};

/** The CLI sends the same message now as a string and now as one block. */
function inBlocks({ role, content }: Json): Json {
  return { role, content: typeof content === 'string' ? [{ type: 'text', text: content }] : content };
}

function callTo(request: Json, name: string, input: Json): Call | null {
  return objectsOf(request.tools).some((tool) => tool.name === name) ? { name, input } : null;
}

function mcpName(text: string, server: string, tool: string): string | undefined {
  return text.match(/mcp__[\w-]+/g)?.find((name) => squash(name) === squash(`mcp${server}${tool}`));
}
