import { once } from 'node:events';
import { request } from 'node:http';
import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { listen } from '../../activities/meter/stand-in.ts';
import { UNKNOWN_USAGE } from '../../campaign/usage.ts';
import { startProvider } from '../support/provider.ts';
import { KEY, KINDS, MODELS, startMeter, TOKEN } from './support.ts';

const PATHS = {
  codex: '/v1/responses',
  claude: '/v1/messages?beta=true',
  gemini: `/v1beta/models/${MODELS.gemini}:streamGenerateContent?alt=sse`,
};
const FREE = { input_tokens: 0, output_tokens: 0, cost_usd: 0 };
const DOLLAR_A_TOKEN = { input: 1e6, cached_input: 1e6, cache_write: 1e6, output: 1e6, tiers: [] };
const COMPLETED =
  'data: {"type":"response.completed","response":{"usage":{"input_tokens":7,"output_tokens":3}}}\n\n';

/** `upstream` is a provider's behaviour, or a request handler. */
async function setUp(kind, upstream = {}, options = {}) {
  const provider = await (typeof upstream === 'function' ? listen(upstream) : startProvider(upstream));
  const meter = await startMeter(kind, `${provider.url}/prefix/`, options);
  onTestFinished(() => Promise.all([meter.close(), provider.close()]));
  const send = (fields = {}, { path = PATHS[kind], ...init } = {}) =>
    fetch(meter.url + path, {
      method: 'POST',
      headers: { authorization: `Bearer ${TOKEN}` },
      body: JSON.stringify({ model: MODELS[kind], stream: true, contents: [], ...fields }),
      ...init,
    });
  const ask = async (...args) => {
    const response = await send(...args);
    return { status: response.status, text: await response.text().catch(() => null) };
  };
  return { provider, meter, send, ask };
}

describe.each(KINDS)('%s', (kind) => {
  test('records what was served, streamed or not, and swaps the token for the key', async () => {
    const { provider, meter, ask } = await setUp(
      kind,
      { model: 'other' },
      { prices: { other: DOLLAR_A_TOKEN } },
    );
    await ask();
    await ask(
      { stream: false },
      { path: PATHS[kind].replace('streamGenerateContent?alt=sse', 'generateContent') },
    );
    expect(meter.reports[0]).toMatchObject({ number: 1, state: 'cut', cost_usd: null, ...UNKNOWN_USAGE });
    expect(meter.responses()).toHaveLength(2);
    expect(meter.responses()).toMatchObject(
      provider.served().map(({ usage }) => ({
        ...usage,
        state: 'complete',
        model: 'other',
        requested_model: MODELS[kind],
        cost_usd: usage.input_tokens + usage.output_tokens,
      })),
    );
    const [{ url, headers }] = provider.requests;
    expect(url).toBe(`/prefix${PATHS[kind]}`);
    expect(JSON.stringify(headers)).toContain(KEY);
    expect(JSON.stringify(headers)).not.toContain(TOKEN);
  });

  test.each([
    ['401', 'auth', 1],
    ['quota', 'quota', 1],
    ['429', 'rate_limit', 0],
    ['500', 'outage', 0],
    ['context', 'context', 0],
  ])('%s is a free refusal', async (fault, failure, stops) => {
    const { meter, ask } = await setUp(kind, { fault });
    const { status } = await ask();
    expect(meter.responses()).toMatchObject([{ state: 'refused', status, failure, ...FREE }]);
    expect(meter.stops).toMatchObject(Array(stops).fill({ failure }));
  });

  test.each(['cut', 'early-close', 'stream-error'])(
    '%s is cut, and reaches the CLI broken',
    async (fault) => {
      const { meter, ask } = await setUp(kind, { fault });
      expect((await ask()).text).toBeNull();
      expect(meter.responses()).toMatchObject([
        { state: 'cut', failure: 'outage', output_tokens: null, cost_usd: null },
      ]);
    },
  );

  test('responses without usage are unknown, and still reach the cap', async () => {
    const options = { cap: { usd: 150, tokens: null }, prices: { [MODELS[kind]]: DOLLAR_A_TOKEN } };
    const { meter, ask } = await setUp(kind, { fault: 'no-usage', model: 'unpriced' }, options);
    for (let sent = 0; sent < 3; sent++) await ask({ padding: 'x'.repeat(300) });
    const unknown = { state: 'complete', cost_usd: null, ...UNKNOWN_USAGE };
    expect(meter.responses()).toMatchObject([unknown, unknown, { state: 'refused' }]);
    expect(meter.stops).toEqual([{ limit: 'tokens' }]);
  });
});

test('the response that crosses the cap is delivered, and the next request stops the try', async () => {
  const { provider, meter, ask } = await setUp('codex', {}, { cap: { usd: null, tokens: 1 } });
  expect((await ask()).text).toContain('response.completed');
  expect(meter.stops).toEqual([]);
  expect([(await ask()).status, (await ask()).status]).toEqual([400, 400]);
  expect(meter.stops).toEqual([{ limit: 'tokens' }]);
  expect(provider.requests).toHaveLength(1);
});

test("a cap used up by cut responses is an outage, not the agent's limit", async () => {
  const { meter, ask } = await setUp('claude', { fault: 'cut' }, { cap: { usd: null, tokens: 100 } });
  await ask();
  await ask();
  expect(meter.stops).toMatchObject([{ failure: 'outage' }]);
});

test('only inference calls with the token and declared tools go out', async () => {
  const { provider, meter, ask } = await setUp('codex', {}, { hostedTools: ['web_search'] });
  expect((await ask({}, { headers: { authorization: 'Bearer other' } })).status).toBe(401);
  expect((await ask({}, { path: '/v1/files' })).status).toBe(404);
  expect((await ask({}, { body: 'not JSON' })).status).toBe(400);
  expect((await ask({ tools: [{ type: 'mcp' }] })).text).toContain('hosted_tools lack mcp');
  const upgrade = request(meter.url + PATHS.codex, {
    headers: { connection: 'upgrade', upgrade: 'websocket' },
  });
  expect((await once(upgrade.end(), 'response'))[0].statusCode).toBe(426);
  expect(provider.requests).toEqual([]);
  expect((await ask({}, { path: '/v1/responses/input_tokens' })).status).toBe(200);
  await ask({ tools: [{ type: 'web_search' }] });
  expect(meter.responses()).toMatchObject([{ state: 'refused', failure: 'request' }, { state: 'complete' }]);
});

test.each([
  ['is not admitted', { admit: async () => false }],
  ['cannot be recorded', { onResponse: () => JSON.parse('disk full') }],
])('a request that %s does not go out', async (_why, options) => {
  const { provider, ask } = await setUp('codex', {}, options);
  expect((await ask()).status).toBe(400);
  expect(provider.requests).toEqual([]);
});

test('a response that cannot be recorded is not delivered', async () => {
  const onResponse = ({ state }) => state === 'complete' && JSON.parse('disk full');
  const { ask } = await setUp('codex', {}, { onResponse });
  expect((await ask().catch(() => ({ text: null }))).text).toBeNull();
});

test('a request waits out Retry-After, and a long one stops the try', async () => {
  const { provider, meter, ask } = await setUp('codex', { fault: '429', times: 1, retryAfterS: 0.3 });
  await ask();
  await ask();
  expect(meter.responses()).toMatchObject([{ retry_after_ms: 300 }, { state: 'complete' }]);
  expect(meter.waitedMs()).toBeGreaterThanOrEqual(300);
  provider.set({ fault: '429', retryAfterS: 121 });
  await ask();
  expect(meter.stops).toMatchObject([{ failure: 'rate_limit' }]);
});

test('an error passes unchanged but for the key', async () => {
  const { meter, send } = await setUp('codex', (_req, res) =>
    res.writeHead(418, { 'x-key': KEY }).end(`Bad ${KEY}!`),
  );
  const response = await send();
  expect([response.status, response.headers.get('x-key'), await response.text()]).toEqual([
    418,
    '[redacted]',
    'Bad [redacted]!',
  ]);
  expect(JSON.stringify(meter.reports)).not.toContain(KEY);
});

test('a redirect is neither followed nor passed on', async () => {
  const handle = vi.fn((_req, res) => res.writeHead(307, { location: '/elsewhere' }).end());
  const { ask } = await setUp('codex', handle);
  expect((await ask()).status).toBe(400);
  expect(handle).toHaveBeenCalledOnce();
});

test('an error before any output, and a connection never made, are free', async () => {
  const failed =
    'data: {"type":"response.failed","response":{"error":{"code":"context_length_exceeded"}}}\n\n';
  const { meter, ask } = await setUp('codex', (_req, res) => res.end(failed));
  await ask();
  const gone = await listen(() => {});
  await gone.close();
  const other = await setUp('codex', {}, { baseUrl: gone.url });
  expect((await other.ask()).status).toBe(502);
  expect([...meter.responses(), ...other.meter.responses()]).toMatchObject([
    { state: 'refused', failure: 'context', ...FREE },
    { state: 'refused', failure: 'outage', ...FREE },
  ]);
});

test('compressed bodies are read both ways', async () => {
  const { meter, ask } = await setUp('codex', (_req, res) =>
    res.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(COMPLETED)),
  );
  const headers = { authorization: `Bearer ${TOKEN}`, 'content-encoding': 'gzip' };
  expect((await ask({}, { headers, body: gzipSync('{"model":"packed"}') })).text).toBe(COMPLETED);
  expect(meter.responses()).toMatchObject([{ requested_model: 'packed', input_tokens: 7 }]);
});

test("a subscription's requests go to its own backend", async () => {
  const backend = await startProvider();
  onTestFinished(backend.close);
  const credential = { headers: {}, secrets: [], apiUrl: `${backend.url}/backend-api/codex` };
  await (await setUp('codex', {}, { credential })).ask();
  expect(backend.requests).toMatchObject([{ url: '/backend-api/codex/responses' }]);
});

test('after the CLI has gone, the usage is still read, until the drain runs out', async () => {
  const open = [];
  const { meter, send } = await setUp('codex', (_req, res) => open.push(res) && res.write(': wait\n\n'));
  await (await send()).body.cancel();
  await (await send()).body.cancel();
  const drained = meter.drain(1000);
  open[0].end(COMPLETED);
  await drained;
  expect(meter.responses()).toMatchObject([
    { state: 'complete', input_tokens: 7 },
    { state: 'cut', failure: null, input_tokens: null, duration_ms: expect.any(Number) },
  ]);
});
