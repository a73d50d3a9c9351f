/** OpenAI's Responses API. */
import type { Usage } from '../../../campaign/usage.ts';
import type { Wire } from '../engine.ts';
import { countOf, isObject, objectOf, objectsOf, stringOf, textOf, type Json } from '../json.ts';

const LOCAL_TOOLS = new Set(['function', 'custom', 'namespace', 'local_shell', 'apply_patch', 'tool_search']);

/** Models that call their tools from JavaScript search the web here. */
const SEARCH_PATH = '/v1/alpha/search';

export const wire: Wire = {
  keyHeaders: (key) => ({ authorization: `Bearer ${key}` }),

  route(path) {
    if (path === '/v1/responses' || path === '/v1/responses/compact') return 'inference';
    return path === '/v1/responses/input_tokens' || path === SEARCH_PATH ? 'free' : null;
  },

  modelOf: (_path, request) => stringOf(request.model),

  hostedTools(path, request) {
    if (path === SEARCH_PATH) return ['web_search'];
    const blocks = objectsOf(request.input).flatMap((item) => objectsOf(item.content));
    return [
      ...toolsOf(request)
        .map((tool) => textOf(tool.type))
        .filter((type) => !LOCAL_TOOLS.has(type))
        .map((type) => (type.startsWith('web_search') ? 'web_search' : type)),
      ...(blocks.some((block) => /^https?:/i.test(textOf(block.file_url ?? block.image_url)))
        ? ['web_fetch']
        : []),
      // The first is billed after the connection has closed, and the second may bring tools of its own.
      ...['background', 'prompt'].filter((key) => request[key]),
    ];
  },

  read(reading, payload) {
    const type = textOf(payload.type);
    const response = type ? objectOf(payload.response) : payload;
    reading.model = stringOf(response.model) ?? reading.model;
    if (isObject(response.usage)) reading.usage = usageOf(response.usage);
    if (reading.usage.input_tokens || /^response\.(output|content|reasoning)/.test(type))
      reading.begun = true;
    if (type === 'error') reading.error = isObject(payload.error) ? payload.error : payload;
    else if (type === 'response.failed' || response.error) reading.error = objectOf(response.error);
    // An incomplete response reached its output limit: it was answered, and billed, to its end.
    else if (/^response\.(completed|incomplete)$/.test(type) || (!type && response.output)) {
      reading.finished = true;
    }
  },

  finalStatus: 400,

  errorBody: (status, message) => ({
    error: { message, type: status < 500 ? 'invalid_request_error' : 'server_error', code: null },
  }),
};

/** Tools stand at the top of a request or in its input, and may be grouped in namespaces. */
export function toolsOf(request: Json): Json[] {
  return [request, ...objectsOf(request.input)]
    .flatMap((holder) => objectsOf(holder.tools))
    .flatMap((tool) => [tool, ...objectsOf(tool.tools).map((inner) => ({ ...inner, namespace: tool.name }))]);
}

function usageOf(usage: Json): Usage {
  const input = objectOf(usage.input_tokens_details);
  const cached = countOf(input.cached_tokens);
  return {
    input_tokens: countOf(usage.input_tokens),
    cached_input_tokens: cached,
    // Only the models that charge for writes report them.
    cache_write_tokens: countOf(input.cache_write_tokens) ?? (cached === null ? null : 0),
    output_tokens: countOf(usage.output_tokens),
    reasoning_tokens: countOf(objectOf(usage.output_tokens_details).reasoning_tokens),
  };
}
