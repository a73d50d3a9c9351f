import type { Dialect } from '../engine.ts';
import { listOf, objectsOf, textOf, type Json } from '../json.ts';
import { squash } from '../stream.ts';

const MAX_NAME_CHARS = 63;

export const dialect: Dialect = {
  parts: (request) =>
    [request.systemInstruction, ...listOf(request.tools), ...listOf(request.contents)].filter(Boolean),

  isTurn: (path) => path.endsWith(':streamGenerateContent'),

  shell: (request, command) =>
    namesOf(request).includes('run_shell_command') ? { name: 'run_shell_command', input: { command } } : null,

  mcp(request, server, tool, args) {
    const full = `mcp_${server}_${tool}`;
    const wanted = squash(full.length > MAX_NAME_CHARS ? full.slice(0, 30) + full.slice(-30) : full);
    const name = namesOf(request).find((each) => squash(each) === wanted);
    return name ? { name, input: args } : null;
  },

  discover: () => null,
  poll: () => null,
  answer: () => null,

  isStreamed: (path) => path.endsWith(':streamGenerateContent'),

  encode({ says, model, usage }) {
    const part =
      'text' in says ? says : { functionCall: { id: says.id, name: says.call.name, args: says.call.input } };
    const chunk = (parts: Json[], rest: Json): Json => ({
      candidates: [{ content: { role: 'model', parts }, ...rest }],
      modelVersion: model,
    });
    const counts = usage && {
      usageMetadata: {
        promptTokenCount: usage.input_tokens,
        cachedContentTokenCount: usage.cached_input_tokens || undefined,
        candidatesTokenCount: usage.output_tokens - usage.reasoning_tokens,
        thoughtsTokenCount: usage.reasoning_tokens || undefined,
        totalTokenCount: usage.input_tokens + usage.output_tokens,
      },
    };
    const stop = { finishReason: 'STOP' };
    return {
      events: [chunk([part], {}), { ...chunk([{ text: '' }], stop), ...counts }],
      whole: { ...chunk([part], stop), ...counts },
    };
  },
};

function namesOf(request: Json): string[] {
  return objectsOf(request.tools).flatMap((tool) =>
    objectsOf(tool.functionDeclarations).map((declaration) => textOf(declaration.name)),
  );
}
