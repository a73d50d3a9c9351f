import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { CallToolResultSchema, type Tool } from '@modelcontextprotocol/sdk/types.js';
import { messageOf } from '../../../campaign/errors.ts';
import { resultText } from '../../mcp/measure.ts';

export interface Server {
  instructions: string | undefined;
  tools: Tool[];
  call(tool: string, args: Record<string, unknown>): Promise<{ ok: boolean; output: string; ms: number }>;
  close(): Promise<void>;
}

/** The longest that a timer can wait: the try's own time limit is the only one on a call. */
const NO_TIMEOUT = { timeout: 2 ** 31 - 1 };

export async function connect(name: string, tap: { command: string; args: string[] }): Promise<Server> {
  const client = new Client({ name: 'steelyard-script', version: '1' });
  const tools: Tool[] = [];
  try {
    await client.connect(new StdioClientTransport({ ...tap, env: process.env as Record<string, string> }));
    let cursor: string | undefined;
    while (client.getServerCapabilities()?.tools) {
      const page = await client.listTools({ cursor });
      tools.push(...page.tools);
      cursor = page.nextCursor;
      if (!cursor) break;
    }
  } catch (error) {
    await client.close();
    throw new Error(`MCP server ${name} did not start: ${messageOf(error)}`, { cause: error });
  }

  async function call(tool: string, args: Record<string, unknown>): ReturnType<Server['call']> {
    const started = performance.now();
    try {
      const request = { method: 'tools/call', params: { name: tool, arguments: args } };
      const result = await client.request(request, CallToolResultSchema, NO_TIMEOUT);
      return { ms: performance.now() - started, ok: !result.isError, output: resultText(result) };
    } catch (error) {
      if (!client.transport) throw new Error(`MCP server ${name} was lost during ${tool}`, { cause: error });
      return { ms: performance.now() - started, ok: false, output: messageOf(error) };
    }
  }

  return { instructions: client.getInstructions(), tools, call, close: () => client.close() };
}
