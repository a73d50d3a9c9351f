// A one-tool MCP server. Its names hold the characters that the CLIs replace.
import { createInterface } from 'node:readline';

const results = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'facts', version: '1' },
  }),
  'tools/list': () => ({
    tools: [
      {
        name: 'look-up',
        description: 'DESCRIPTION_MARK Looks up a fact.',
        inputSchema: { type: 'object', properties: { key: { type: 'string' } } },
      },
    ],
  }),
  'tools/call': ({ arguments: { key } }) => ({
    content: [{ type: 'text', text: `${key}=${process.env[key] ?? 'unknown'}` }],
    isError: key === 'wrong',
  }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const reply = results[method]
    ? { result: results[method](params) }
    : { error: { code: -32601, message: method } };
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
}
