/** The gateway between an agent and its provider: it holds the key, records each response and keeps the cap. */
import { once, setMaxListeners } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../campaign/errors.ts';
import type { Failure } from '../../campaign/outcome.ts';
import { costUsd } from '../../campaign/price.ts';
import type { MeteredResponse } from '../../campaign/response.ts';
import { sumUsage, UNKNOWN_USAGE } from '../../campaign/usage.ts';
import type { Credential } from '../engines/credentials.ts';
import { parseObject } from '../engines/json.ts';
import { CLIS } from '../engines/table.ts';
import { forward, Unrecorded, type Result } from './forward.ts';
import { readBody, relayed, sendJson } from './http.ts';
import { createTally, type TallyOptions } from './tally.ts';
import { createWaits } from './waits.ts';

export type MeterStop = { limit: 'tokens' } | { failure: Failure; detail: string };

export interface MeterOptions extends TallyOptions {
  /** What precedes `/v1`. */
  baseUrl: string;
  credential: Credential;
  /** What the CLI sends in place of a key. */
  token: string;
  hostedTools: string[];
  /** Awaited before each request goes out. False refuses it. */
  admit(): Promise<boolean>;
  /**
   * Called as `cut` before a request goes out, so that a killed runner leaves a trace, and again with the same
   * number before the CLI has the response. If it throws, nothing more is sent either way.
   */
  onResponse(response: MeteredResponse): void;
  /** The try must end now. Called at most once; every later request is refused. */
  onStop(why: MeterStop): void;
}

export interface Meter {
  handle(req: IncomingMessage, res: ServerResponse): void;
  /** Takes no more requests, and waits for those in flight so as to learn their usage. */
  drain(timeoutMs: number): Promise<void>;
  waitedMs(): number;
}

/** A longer wait is the campaign's to sit out, not a sandbox's. */
const MAX_HOLD_MS = 120_000;
const NO_USAGE = sumUsage([]);

export function createMeter(options: MeterOptions): Meter {
  const { credential, token } = options;
  const { wire } = CLIS[options.kind];
  const tally = createTally(options);
  const waits = createWaits();
  const inFlight = new Map<ServerResponse, Promise<void>>();
  const closing = new AbortController();
  const abandoning = new AbortController();
  setMaxListeners(0, closing.signal, abandoning.signal);
  const closed = once(closing.signal, 'abort');
  let requests = 0;

  function stop(why: MeterStop): void {
    if (closing.signal.aborted) return;
    closing.abort();
    options.onStop(why);
  }

  function refuse(res: ServerResponse, message: string, status = wire.finalStatus): void {
    sendJson(res, status, wire.errorBody(status, `Steelyard's meter refused the request: ${message}`));
  }

  async function serve(req: IncomingMessage, res: ServerResponse): Promise<void> {
    const { headers } = req;
    const { pathname, search } = new URL(req.url!, 'http://meter');
    if (headers.upgrade) return refuse(res, 'it reads only plain HTTP', 426);
    const keys = [
      headers.authorization?.replace(/^Bearer /i, ''),
      headers['x-api-key'],
      headers['x-goog-api-key'],
    ];
    if (!keys.includes(token)) return refuse(res, "it lacks this try's token", 401);
    const route = req.method === 'POST' ? wire.route(pathname) : null;
    if (!route) return refuse(res, `${req.method} ${pathname} is not an inference call`, 404);
    const body = await readBody(req);
    const request = parseObject(body.toString());
    if (!request) return refuse(res, 'its body is not a JSON object');

    const entry = route === 'inference' ? open(wire.modelOf(pathname, request), body.length) : null;
    const hosted = wire.hostedTools(pathname, request).find((tool) => !options.hostedTools.includes(tool));
    const objection = hosted === undefined ? await awaitTurn(res) : `the arm's hosted_tools lack ${hosted}`;
    entry?.begin();
    if (objection) {
      const failure = hosted === undefined ? null : 'request';
      const detail = `The meter refused it: ${objection}`;
      entry?.settle({ state: 'refused', status: wire.finalStatus, failure, detail, retry_after_ms: null });
      return refuse(res, objection);
    }
    waits.end();
    const url = credential.apiUrl
      ? credential.apiUrl + pathname.replace(/^\/v1/, '')
      : options.baseUrl.replace(/\/+$/, '') + pathname;
    const exchange = {
      wire,
      url: new URL(url + search),
      headers: { ...relayed(headers), 'accept-encoding': 'identity', ...credential.headers },
      body,
      secrets: credential.secrets,
      signal: abandoning.signal,
      settle: (result: Result) => entry?.settle(result),
    };
    await forward(exchange, res);
  }

  /** Null once the request may go out; otherwise why it may not. */
  async function awaitTurn(res: ServerResponse): Promise<string | null> {
    const { signal } = closing;
    while (waits.holdMs() > 0 && !signal.aborted)
      await sleep(waits.holdMs(), null, { signal }).catch(() => {});
    const admitted = !signal.aborted && (await Promise.race([options.admit(), closed]));
    if (signal.aborted || res.destroyed) return 'the try is over';
    if (!admitted) return 'the try may not spend now';
    const reached = tally.reached();
    if (!reached) return null;
    // The agent hasn't used up its own allowance if the provider's broken responses took part of it.
    const detail = 'Responses that the provider cut short used up the cap of the try';
    stop(reached === 'complete' ? { limit: 'tokens' } : { failure: 'outage', detail });
    return 'the try has reached its cap';
  }

  function open(
    requestedModel: string | null,
    bytes: number,
  ): { begin(): void; settle(result: Result): void } {
    const started = Date.now();
    const first: MeteredResponse = {
      number: ++requests,
      state: 'cut',
      status: null,
      failure: null,
      detail: null,
      retry_after_ms: null,
      requested_model: requestedModel,
      model: null,
      ...UNKNOWN_USAGE,
      cost_usd: null,
      request_bytes: bytes,
      started_at: new Date(started).toISOString(),
      duration_ms: null,
    };
    return {
      begin: () => record(first),
      settle({ reading, events = 0, ...verdict }) {
        const response = { ...first, ...verdict, duration_ms: Date.now() - started };
        if (verdict.state === 'refused') Object.assign(response, NO_USAGE, { cost_usd: 0 });
        else if (reading) {
          Object.assign(response, reading.usage, { model: reading.model });
          const price = tally.priceOf(response);
          response.cost_usd = price && costUsd(response, price, reading.hourWrites);
        }
        tally.count(response, events);
        record(response);
        heed(response);
      },
    };
  }

  function record(response: MeteredResponse): void {
    try {
      options.onResponse(response);
    } catch (cause) {
      throw new Unrecorded(`it could not be recorded (${messageOf(cause)})`, { cause });
    }
  }

  function heed({ failure, detail, retry_after_ms: retryAfterMs }: MeteredResponse): void {
    const passing = failure === 'rate_limit' || failure === 'outage';
    if (passing && (retryAfterMs ?? 0) <= MAX_HOLD_MS) waits.begin(retryAfterMs);
    else if (passing || failure === 'auth' || failure === 'quota')
      stop({ failure, detail: detail ?? failure });
  }

  return {
    handle(req, res) {
      const work = serve(req, res)
        .catch((error: unknown) => (res.headersSent ? void res.destroy() : refuse(res, messageOf(error))))
        .finally(() => inFlight.delete(res));
      inFlight.set(res, work);
    },
    async drain(timeoutMs) {
      closing.abort();
      waits.end();
      const timer = setTimeout(() => {
        abandoning.abort();
        for (const res of inFlight.keys()) res.destroy();
      }, timeoutMs);
      await Promise.all(inFlight.values());
      clearTimeout(timer);
    },
    waitedMs: waits.totalMs,
  };
}
