// A stdio MCP server with two pages of tools, and one fault of choice in its first argument.
import { createInterface } from 'node:readline';

const fault = process.argv[2];
const count = fault === 'many' ? 2000 : 0;
const schema = { type: 'object' };
const pages = [
  [
    { name: 'echo', description: 'Répète', inputSchema: schema },
    { name: 'refuse', inputSchema: schema, outputSchema: schema },
  ],
  ['crash', 'env', ...Array.from({ length: count }, (_, index) => `tool_${index}`)].map((name) => ({
    name,
    inputSchema: schema,
  })),
];
const text = (value) => ({ content: [{ type: 'text', text: value }] });
const error = { error: { code: -32603, message: 'no licence' } };

function answer(method, params) {
  if (method === fault) return error;
  if (method === 'initialize') {
    const capabilities = fault === 'toolless' ? {} : { tools: {} };
    const serverInfo = { name: 'fixture', version: '1' };
    return { result: { protocolVersion: params.protocolVersion, capabilities, serverInfo } };
  }
  if (method === 'tools/list') {
    return { result: params?.cursor ? { tools: pages[1] } : { tools: pages[0], nextCursor: 'more' } };
  }
  if (params.name === 'crash') die();
  if (params.name === 'refuse') return { result: { ...text('refused'), isError: true } };
  if (params.name === 'env')
    return { result: text(`${process.env.OWN} ${process.env.ADDED} ${process.cwd()}`) };
  return { result: text(params.arguments.text) };
}

function die() {
  console.error(`${'noise '.repeat(5000)}the last words`);
  process.exit(7);
}

if (fault === 'exit') die();
createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer(method, params) }));
});
