/** The HTTP that the meter and the stand-in share. */
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { pipeline, type Readable, type Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import type { Json } from '../engines/json.ts';

/** Above every provider's own limit on a request. */
export const MAX_BODY_BYTES = 128 << 20;

const DECODERS = new Map<string, () => Transform>([
  ['gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);

/** They describe one connection or one encoding of the body, or say who is calling. */
const NOT_RELAYED =
  /^(host|connection|keep-alive|te|trailer|upgrade|expect|proxy-.*|(transfer|accept|content)-encoding|content-length|(set-)?cookie|authorization|x-api-key|x-goog-api-key)$/;

export function relayed(headers: IncomingHttpHeaders): Record<string, string> {
  const kept = Object.entries(headers).filter(([name]) => !NOT_RELAYED.test(name));
  return Object.fromEntries(kept.map(([name, value]) => [name, String(value)]));
}

export function decoded(message: IncomingMessage): Readable {
  const encoding = message.headers['content-encoding']?.toLowerCase() ?? 'identity';
  if (encoding === 'identity') return message;
  const decoder = DECODERS.get(encoding);
  if (!decoder) throw new Error(`Expected a body in gzip, deflate, br or no encoding, and got ${encoding}`);
  // An error reaches whoever reads the result.
  return pipeline(message, decoder(), () => {});
}

export async function readBody(message: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of decoded(message) as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > MAX_BODY_BYTES) throw new Error(`The body is over ${MAX_BODY_BYTES} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export function sendJson(res: ServerResponse, status: number, body: Json): void {
  res.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

/** Resolves when the reader has caught up, or has gone. */
export async function write(res: ServerResponse, bytes: Buffer): Promise<void> {
  if (res.destroyed || res.write(bytes)) return;
  await new Promise<void>((resolve) => {
    const done = (): void => {
      res.off('drain', done).off('close', done);
      resolve();
    };
    res.on('drain', done).on('close', done);
  });
}

export function retryAfterMs(headers: IncomingHttpHeaders, body: string): number | null {
  const header = headers['retry-after'] ?? '';
  const candidates = [
    parseFloat(String(headers['retry-after-ms'])),
    /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now(),
    // Google says it in the body.
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
  ];
  const ms = candidates.find(Number.isFinite);
  // The ledger keeps it in 32 bits.
  return ms === undefined ? null : Math.min(Math.max(0, Math.ceil(ms)), 2 ** 31 - 1);
}
