/** One request's way to the provider and back. */
import { request as http, type IncomingMessage, type ServerResponse } from 'node:http';
import { request as https } from 'node:https';
import { codeOf, messageOf } from '../../campaign/errors.ts';
import type { MeteredResponse } from '../../campaign/response.ts';
import { UNKNOWN_USAGE } from '../../campaign/usage.ts';
import type { Reading, Wire } from '../engines/engine.ts';
import { failureOf } from '../engines/failure.ts';
import { countOf, mapValues } from '../engines/json.ts';
import { decoded, readBody, relayed, retryAfterMs, sendJson, write } from './http.ts';
import { createPayloadReader } from './payloads.ts';
import { createRedactor, redact } from './redact.ts';

export interface Exchange {
  wire: Wire;
  url: URL;
  headers: Record<string, string>;
  body: Buffer;
  secrets: string[];
  signal: AbortSignal;
  /** Always called before the CLI can learn the same. A later call replaces an earlier one. */
  settle(result: Result): void;
}

export type Result = Pick<MeteredResponse, 'state' | 'status' | 'failure' | 'detail' | 'retry_after_ms'> & {
  reading?: Reading;
  /** The length of the stream. */
  events?: number;
};

const MAX_DETAIL_CHARS = 1000;

export async function forward(exchange: Exchange, res: ServerResponse): Promise<void> {
  const { wire, url, body, signal, settle } = exchange;
  let connected = false;
  let answer: IncomingMessage;
  try {
    answer = await new Promise((resolve, reject) => {
      const secure = url.protocol === 'https:';
      const request = (secure ? https : http)(
        url,
        { method: 'POST', headers: exchange.headers, signal },
        resolve,
      );
      request.on('error', reject).once('socket', (socket) => {
        if (request.reusedSocket) connected = true;
        else socket.once(secure ? 'secureConnect' : 'connect', () => (connected = true));
      });
      request.end(body);
    });
  } catch (error) {
    const detail = signal.aborted
      ? 'The try ended before the provider answered'
      : `No answer from ${url.origin}: ${messageOf(error) || codeOf(error)}`;
    // Once connected, the provider may have read the request and billed it.
    const state = connected ? 'cut' : 'refused';
    settle({ state, status: null, failure: signal.aborted ? null : 'outage', detail, retry_after_ms: null });
    return sendJson(res, 502, wire.errorBody(502, detail));
  }
  await (answer.statusCode! < 300 ? relayAnswer : relayRefusal)(exchange, answer, res);
}

function headersOf(answer: IncomingMessage, secrets: string[]): Record<string, string> {
  return mapValues(relayed(answer.headers), (value) => redact(value, secrets));
}

/** The CLIs act on an error's wording, so it passes unchanged. */
async function relayRefusal(exchange: Exchange, answer: IncomingMessage, res: ServerResponse): Promise<void> {
  const { wire, secrets, settle } = exchange;
  const status = answer.statusCode!;
  const headers = headersOf(answer, secrets);
  const text = redact((await readBody(answer).catch(() => '')).toString(), secrets);
  if (status < 400) {
    // Following it would hand the key to another address.
    const detail = `The provider redirected to ${headers.location}. Set base_url to where its API is.`;
    settle({ state: 'refused', status, failure: 'request', detail, retry_after_ms: null });
    return sendJson(res, wire.finalStatus, wire.errorBody(wire.finalStatus, detail));
  }
  settle({
    state: 'refused',
    status,
    failure: failureOf(status, text),
    detail: `${status} ${text.slice(0, MAX_DETAIL_CHARS).replace(/\s+/g, ' ')}`.trim(),
    retry_after_ms: retryAfterMs(answer.headers, text),
  });
  res.writeHead(status, headers).end(text);
}

async function relayAnswer(exchange: Exchange, answer: IncomingMessage, res: ServerResponse): Promise<void> {
  const { wire, secrets, signal, settle } = exchange;
  const status = answer.statusCode!;
  const reading: Reading = {
    model: null,
    usage: UNKNOWN_USAGE,
    hourWrites: 0,
    begun: false,
    finished: false,
    error: null,
  };
  let events = 0;
  let settledAt = 0;
  const payloads = createPayloadReader((payload) => {
    events++;
    wire.read(reading, payload);
  });
  const settleIfOver = (): void => {
    if (events === settledAt || !(reading.finished || reading.error)) return;
    settledAt = events;
    settle({ status, reading, events, ...verdictOf(reading, secrets) });
  };
  const redactor = createRedactor(secrets);
  let broke = 'the stream closed before its last event';
  res.writeHead(status, headersOf(answer, secrets)).flushHeaders();
  try {
    // Read to the end even if the CLI has gone: the response is billed, and its usage comes last.
    for await (const chunk of decoded(answer) as AsyncIterable<Buffer>) {
      payloads.feed(chunk);
      settleIfOver();
      await write(res, redactor.push(chunk));
    }
    payloads.end();
    settleIfOver();
  } catch (error) {
    broke = messageOf(error);
    answer.destroy();
    if (error instanceof Unrecorded) throw error;
  }
  if (settledAt === 0) {
    const detail = signal.aborted
      ? 'The try ended before the response did'
      : `The response was cut: ${broke}`;
    const failure = signal.aborted ? null : 'outage';
    settle({ state: 'cut', status, failure, detail, retry_after_ms: null, reading, events });
  }
  if (reading.finished && !reading.error) res.end(redactor.flush());
  // Gemini CLI would take a clean close for a finished answer, even after an error event.
  else res.write(redactor.flush(), () => res.destroy());
}

/** A response could not be written down, so it must not be delivered. */
export class Unrecorded extends Error {}

function verdictOf(reading: Reading, secrets: string[]): Omit<Result, 'status'> {
  if (!reading.error) return { state: 'complete', failure: null, detail: null, retry_after_ms: null };
  const text = redact(JSON.stringify(reading.error), secrets);
  const code = countOf(reading.error.code);
  return {
    state: reading.begun ? 'cut' : 'refused',
    failure: failureOf(code !== null && code >= 400 && code < 600 ? code : null, text) ?? 'outage',
    detail: text.slice(0, MAX_DETAIL_CHARS),
    retry_after_ms: retryAfterMs({}, text),
  };
}
