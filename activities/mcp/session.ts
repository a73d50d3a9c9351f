import { catalogOf, nameOf, resultText } from './measure.ts';
import { objectOf } from '../engines/json.ts';
import { parseJson, type TapConfig, type TapReport } from './reports.ts';

type Message = Record<string, unknown>;

export interface Ends {
  toServer(line: string): void;
  toClient(line: string): void;
  report(report: TapReport): void;
  fail(reason: string): void;
}

export interface Session {
  fromClient(line: string): void;
  fromServer(line: string): void;
}

const INVALID_PARAMS = -32602;

/** Watches one JSON-RPC conversation. A line passes byte for byte unless the tool subset changes it. */
export function openSession({ name: server, tools: subset }: TapConfig, ends: Ends): Session {
  const pending = new Map<unknown, Message>();
  const isOffered = (tool: unknown): boolean => subset?.includes(nameOf(tool)) ?? true;
  let hasTools = true;
  let pages: unknown[][] = [];

  function fromClient(message: Message, line: string): void {
    if (message.method === 'tools/call' && !isOffered(message.params)) {
      return ends.toClient(errorLine(message.id, `Unknown tool: ${nameOf(message.params)}`));
    }
    if ('method' in message && 'id' in message) pending.set(message.id, message);
    ends.toServer(line);
  }

  // A report goes out before its reply, so that the runner knows before the agent can act on it.
  function fromServer(message: Message, line: string): void {
    const request = 'method' in message ? undefined : pending.get(message.id);
    if (request) pending.delete(message.id);
    if (request?.method === 'tools/call') onCall(request, message);
    if (request?.method === 'initialize') onInitialize(message);
    if (request?.method === 'tools/list') return ends.toClient(onList(request, message) ?? line);
    ends.toClient(line);
  }

  function onCall(request: Message, { result, error }: Message): void {
    const output = error ? String(objectOf(error).message) : resultText(result);
    const ok = !error && objectOf(result).isError !== true;
    const tool = nameOf(request.params);
    ends.report({ type: 'call', server, tool, ok, output_bytes: Buffer.byteLength(output) });
  }

  function onInitialize({ result, error }: Message): void {
    if (error) return ends.fail(`refused initialize: ${objectOf(error).message}`);
    hasTools = Boolean(objectOf(objectOf(result).capabilities).tools);
    // No client need ask such a server for its list.
    if (!hasTools) finishList([]);
  }

  /** Returns the line to send in place of the server's own, if any. */
  function onList(request: Message, response: Message): string | null {
    const result = objectOf(response.result);
    if (!Array.isArray(result.tools)) {
      const detail = objectOf(response.error).message ?? 'the reply has no list of tools';
      if (hasTools) ends.fail(`failed tools/list: ${detail}`);
      return null;
    }
    if (!objectOf(request.params).cursor) pages = [];
    pages.push(result.tools);
    const problem = result.nextCursor ? null : finishList(pages.flat());
    if (problem) return errorLine(response.id, `${server} ${problem}`);
    if (!subset) return null;
    return JSON.stringify({ ...response, result: { ...result, tools: result.tools.filter(isOffered) } });
  }

  function finishList(tools: unknown[]): string | null {
    const names = tools.map(nameOf);
    const missing = (subset ?? []).filter((name) => !names.includes(name));
    if (missing.length === 0) {
      ends.report({ type: 'listed', server, catalog: catalogOf(tools, tools.filter(isOffered)) });
      return null;
    }
    const problem = `has no tool named ${missing.join(' or ')}. Its tools: ${names.join(', ') || 'none'}`;
    ends.fail(problem);
    return problem;
  }

  return { fromClient: eachMessage(fromClient), fromServer: eachMessage(fromServer) };
}

/** Batches, which one revision of the protocol allowed, go on as single messages. */
function eachMessage(handle: (message: Message, line: string) => void): (line: string) => void {
  return (line) => {
    const parsed = parseJson(line);
    if (!Array.isArray(parsed)) return handle(objectOf(parsed), line);
    for (const message of parsed) handle(objectOf(message), JSON.stringify(message));
  };
}

export function errorLine(id: unknown, message: string): string {
  return JSON.stringify({ jsonrpc: '2.0', id, error: { code: INVALID_PARAMS, message } });
}
