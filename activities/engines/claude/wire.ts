/** Anthropic's Messages API. */
import { sumKnown, sumUsage, type Usage } from '../../../campaign/usage.ts';
import type { Reading, Wire } from '../engine.ts';
import { countOf, objectOf, objectsOf, stringOf, textOf, type Json } from '../json.ts';

const LOCAL_TOOL = /^(custom$|bash_|text_editor_|computer_|memory_|tool_search_)/;

/** A stream's last counts replace its first, field by field. */
const rawUsage = new WeakMap<Reading, Json>();

export const wire: Wire = {
  keyHeaders: (key, login): Record<string, string> =>
    login ? { authorization: `Bearer ${key}` } : { 'x-api-key': key },

  route(path) {
    if (path === '/v1/messages') return 'inference';
    return path === '/v1/messages/count_tokens' ? 'free' : null;
  },

  modelOf: (_path, request) => stringOf(request.model),

  hostedTools(_path, request) {
    const blocks = objectsOf(request.messages)
      .flatMap((message) => objectsOf(message.content))
      .flatMap((block) => [block, ...objectsOf(block.content)]);
    return [
      ...objectsOf(request.tools)
        .map((tool) => stringOf(tool.type) ?? 'custom')
        .filter((type) => !LOCAL_TOOL.test(type))
        .map((type) => type.replace(/_\d{8}$/, '')),
      ...(objectsOf(request.mcp_servers).length > 0 ? ['mcp'] : []),
      ...(request.container ? ['code_execution'] : []),
      ...(blocks.some((block) => objectOf(block.source).type === 'url') ? ['web_fetch'] : []),
    ];
  },

  read(reading, payload) {
    const type = textOf(payload.type);
    if (type === 'error') reading.error = objectOf(payload.error);
    if (type === 'message' || type === 'message_stop') reading.finished = true;
    if (type !== 'message' && type !== 'message_start' && type !== 'message_delta') return;
    const message = type === 'message_start' ? objectOf(payload.message) : payload;
    const counts = Object.entries(objectOf(message.usage)).filter(
      // The output count that opens a stream is a placeholder.
      ([name, value]) => value !== null && !(type === 'message_start' && name.startsWith('output_tokens')),
    );
    const usage = { ...rawUsage.get(reading), ...Object.fromEntries(counts) };
    rawUsage.set(reading, usage);
    // Compaction on the provider's side is billed, and left out of the top-level counts.
    const billed = [usage, ...objectsOf(usage.iterations).filter((each) => each.type === 'compaction')];
    reading.begun = true;
    reading.model = stringOf(message.model) ?? reading.model;
    reading.usage = { ...sumUsage(billed.map(usageOf)), reasoning_tokens: usageOf(usage).reasoning_tokens };
    reading.hourWrites = billed.reduce(
      (sum, each) => sum + (countOf(objectOf(each.cache_creation).ephemeral_1h_input_tokens) ?? 0),
      0,
    );
  },

  finalStatus: 402,

  errorBody: (status, message) => ({
    type: 'error',
    error: { type: status < 500 ? 'invalid_request_error' : 'api_error', message },
  }),
};

/** Anthropic's `input_tokens` leaves out what was read from the cache or written to it. */
export function usageOf(usage: Json): Usage {
  const fresh = countOf(usage.input_tokens);
  const absent = fresh === null ? null : 0;
  const cached = countOf(usage.cache_read_input_tokens) ?? absent;
  const written = countOf(usage.cache_creation_input_tokens) ?? absent;
  return {
    input_tokens: sumKnown([fresh, cached, written]),
    cached_input_tokens: cached,
    cache_write_tokens: written,
    output_tokens: countOf(usage.output_tokens),
    reasoning_tokens: countOf(objectOf(usage.output_tokens_details).thinking_tokens),
  };
}
