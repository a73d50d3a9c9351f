// The least that a stdio MCP server needs. The example servers use it so that they run without an install.
import { createInterface } from 'node:readline';

/** Each tool is `{description, properties, required, call}`; `call` returns `{text, isError}`. */
export function serve(name, tools) {
  const methods = {
    initialize: () => ({
      protocolVersion: '2025-06-18',
      capabilities: { tools: {} },
      serverInfo: { name, version: '1.0.0' },
    }),
    ping: () => ({}),
    'tools/list': () => ({
      tools: Object.entries(tools).map(([tool, { description, properties, required = [] }]) => ({
        name: tool,
        description,
        inputSchema: { type: 'object', properties, required },
      })),
    }),
    'tools/call': async (params) => {
      try {
        const { text, isError = false } = await tools[params.name].call(params.arguments ?? {});
        return { content: [{ type: 'text', text }], isError };
      } catch (error) {
        return { content: [{ type: 'text', text: error.message }], isError: true };
      }
    },
  };

  createInterface({ input: process.stdin }).on('line', async (line) => {
    const { id, method, params } = JSON.parse(line);
    if (id === undefined) return;
    const reply = Object.hasOwn(methods, method)
      ? { result: await methods[method](params) }
      : { error: { code: -32601, message: `Unknown method: ${method}` } };
    console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
  });
}
