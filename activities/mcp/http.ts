import { request } from 'node:http';
import { Readable } from 'node:stream';
import {
  StreamableHTTPClientTransport,
  StreamableHTTPError,
} from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import { messageOf } from '../../campaign/errors.ts';
import { objectOf } from '../engines/json.ts';
import { parseJson } from './reports.ts';
import { errorLine } from './session.ts';
import type { Upstream, UpstreamEvents } from './stdio.ts';

/** Statuses that blame one request. Any other failure means that the arm has lost its server. */
const BAD_REQUEST = [400, 413, 422];

/** Speaks streamable HTTP to the runner's relay. */
export async function connectServer(url: string, { onLine, onEnd }: UpstreamEvents): Promise<Upstream> {
  const transport = new StreamableHTTPClientTransport(new URL(url), {
    fetch: (target, init) => patientFetch(target, init, () => onEnd('cut the connection during a reply')),
  });
  let initializeId: unknown;
  transport.onmessage = (message) => {
    const { id, result } = objectOf(message);
    const version = objectOf(result).protocolVersion;
    if (id === initializeId && typeof version === 'string') transport.setProtocolVersion(version);
    onLine(JSON.stringify(message));
  };
  await transport.start();

  async function post(message: Record<string, unknown>): Promise<void> {
    try {
      await transport.send(message as JSONRPCMessage);
    } catch (error) {
      const status = error instanceof StreamableHTTPError ? error.code : undefined;
      const reason = `${status ? `answered HTTP ${status}` : 'could not be reached'}: ${messageOf(error)}`;
      if (!BAD_REQUEST.includes(status ?? 0)) onEnd(reason);
      else if (isRequest(message)) onLine(errorLine(message.id, reason));
    }
  }

  // Requests run side by side, but none may overtake a notification such as `initialized`.
  let notified = Promise.resolve();
  return {
    send(line) {
      const message = objectOf(parseJson(line));
      if (message.method === 'initialize') initializeId = message.id;
      const sent = notified.then(() => post(message));
      if (!isRequest(message)) notified = sent;
    },
    close(signal) {
      const closed = (): void => onEnd('was closed');
      if (signal) closed();
      else transport.terminateSession().then(closed, closed);
    },
    stderrTail: () => '',
  };
}

function isRequest(message: Record<string, unknown>): boolean {
  return 'method' in message && 'id' in message;
}

/** Node's own `fetch` gives up on a tool that is silent for five minutes, and the SDK ignores a cut reply. */
function patientFetch(url: string | URL, init: RequestInit = {}, onCut: () => void): Promise<Response> {
  return new Promise((resolve, reject) => {
    const headers = Object.fromEntries(new Headers(init.headers));
    request(url, { method: init.method, headers, agent: false }, (response) => {
      if (init.method === 'POST') response.on('error', onCut);
      const status = response.statusCode!;
      // The SDK cancels an empty body, which would look like a cut.
      const isEmpty = [202, 204, 205, 304].includes(status);
      if (isEmpty) response.resume();
      const body = isEmpty ? null : (Readable.toWeb(response) as ReadableStream);
      resolve(new Response(body, { status, headers: response.headers as Record<string, string> }));
    })
      .on('error', reject)
      .end(init.body);
  });
}
