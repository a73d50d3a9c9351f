/** The rehearsal model: it plays a script through a real CLI, and bills the real size of each request. */
import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf } from '../../campaign/errors.ts';
import type { MeteredKind } from '../../campaign/frozen.ts';
import type { Move } from '../../campaign/script.ts';
import { isObject, parseObject, type Json } from '../engines/json.ts';
import { CLIS } from '../engines/table.ts';
import { readBody, sendJson } from './http.ts';
import { play } from './play.ts';

export interface Listener {
  url: string;
  close(): Promise<void>;
}

export async function startStandIn(kind: MeteredKind, moves: Move[]): Promise<Listener> {
  const { wire, dialect } = CLIS[kind];
  const { countTokens } = await import('gpt-tokenizer/encoding/o200k_base');
  // Text such as <|endoftext|> would throw.
  const count = (text: string): number => countTokens(text, { disallowedSpecial: new Set() });
  /** The last turn's request, part by part. */
  let cache: { text: string; tokens: number }[] = [];

  async function serve(req: IncomingMessage, res: ServerResponse): Promise<void> {
    const path = req.url!.split('?')[0]!;
    const request = parseObject((await readBody(req)).toString()) ?? {};
    const texts = dialect.parts(request).map(billedText);
    const changed = texts.findIndex((text, index) => text !== cache[index]?.text);
    const cached = cache.slice(0, changed < 0 ? texts.length : changed);
    const parts = texts.map((text, index) => cached[index] ?? { text, tokens: count(text) });
    const input = sum(parts);
    if (wire.route(path) === 'free') return sendJson(res, 200, { input_tokens: input, totalTokens: input });
    if (dialect.isTurn(path, request)) cache = parts;
    const says = play(dialect, moves, path, request);
    const usage = {
      input_tokens: input,
      cached_input_tokens: sum(cached),
      cache_write_tokens: 0,
      output_tokens: count('text' in says ? says.text : JSON.stringify(says.call)),
      reasoning_tokens: 0,
    };
    const { events, whole } = dialect.encode({
      says,
      usage,
      model: wire.modelOf(path, request) ?? 'stand-in',
    });
    if (!dialect.isStreamed(path, request)) return sendJson(res, 200, whole);
    res.writeHead(200, { 'content-type': 'text/event-stream' }).end(events.map(formatEvent).join(''));
  }

  return listen((req, res) => {
    serve(req, res).catch((error: unknown) => sendJson(res, 400, wire.errorBody(400, messageOf(error))));
  });
}

function sum(parts: { tokens: number }[]): number {
  return parts.reduce((total, part) => total + part.tokens, 0);
}

/** Without the random ids and moving cache marks that no model reads. */
function billedText(part: unknown): string {
  const read = isObject(part) ? { ...part, id: undefined } : part;
  return JSON.stringify(read, (key, value: unknown) => (key === 'cache_control' ? undefined : value));
}

export function formatEvent(event: Json): string {
  return `${event.type ? `event: ${String(event.type)}\n` : ''}data: ${JSON.stringify(event)}\n\n`;
}

export async function listen(handle: RequestListener): Promise<Listener> {
  const server = createServer(handle).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
