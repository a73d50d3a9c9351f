import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../../activities/engines/script/client.ts';
import { relay } from '../../activities/mcp/relay.ts';
import { tapOf } from './support.ts';

async function listen(handle) {
  const server = createServer(handle).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  return { url: `http://127.0.0.1:${server.address().port}`, stop };
}

async function relayTo(url) {
  const target = { url: `${url}/mcp?team=1`, headers: { Authorization: 'Bearer invented' } };
  return (await listen((req, res) => relay(req, res, target))).url;
}

async function remote(enableJsonResponse) {
  const mcp = new McpServer({ name: 'remote', version: '1' });
  mcp.registerTool('greet', {}, () => ({ content: [{ type: 'text', text: 'hello' }] }));
  mcp.registerTool('cut', {}, () => new Promise(() => setTimeout(server.stop, 50)));
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID, enableJsonResponse });
  await mcp.connect(transport);
  const seen = [];
  const server = await listen((req, res) => {
    seen.push(req);
    transport.handleRequest(req, res);
  });
  return { seen, url: await relayTo(server.url) };
}

test.each([true, false])('bridges stdio to HTTP through the relay (JSON replies: %s)', async (json) => {
  const { seen, url } = await remote(json);
  const tap = tapOf({ url }, ['greet']);
  const server = await connect('fix', tap.launch);
  expect(await server.call('greet', {})).toMatchObject({ ok: true, output: 'hello' });
  await server.close();
  expect(tap.reports()).toMatchObject([
    { type: 'listed', catalog: { tools: 2, names: ['greet'] } },
    { type: 'call', tool: 'greet', ok: true, output_bytes: 5 },
  ]);
  expect(new Set(seen.map((req) => req.headers.authorization))).toEqual(new Set(['Bearer invented']));
  expect(seen.at(-1)).toMatchObject({ method: 'DELETE', headers: { 'mcp-protocol-version': /^20/ } });
});

test.each([true, false])('a server lost during a call fails the tap (JSON replies: %s)', async (json) => {
  const tap = tapOf({ url: (await remote(json)).url });
  await expect((await connect('fix', tap.launch)).call('cut', {})).rejects.toThrow('was lost during cut');
  expect(tap.reports().map(({ type }) => type)).toEqual(['listed', 'failed']);
});

test.each([
  [401, /HTTP 401.*refused/],
  [400, /refused initialize.*HTTP 400/],
  [307, /redirects to \/elsewhere/],
])('status %i at the start is reported', async (status, reason) => {
  const server = await listen((_, res) => res.writeHead(status, { location: '/elsewhere' }).end('refused'));
  const tap = tapOf({ url: await relayTo(server.url) });
  await expect(connect('fix', tap.launch)).rejects.toThrow('did not start');
  expect(tap.reports()).toMatchObject([{ type: 'failed', reason: expect.stringMatching(reason) }]);
});

test('the relay streams, and reaches its one URL with its own credentials only', async () => {
  const seen = [];
  const server = await listen((req, res) => {
    seen.push(req);
    res.writeHead(200, { 'set-cookie': 'a=b', 'mcp-session-id': 's' }).write('first');
  });
  const url = await relayTo(server.url);
  const response = await fetch(`${url}/admin?x=1`, { headers: { authorization: 'mine', cookie: 'c=d' } });
  const reader = response.body.getReader();
  expect(Buffer.from((await reader.read()).value).toString()).toBe('first');
  expect([response.headers.get('mcp-session-id'), response.headers.get('set-cookie')]).toEqual(['s', null]);
  await Promise.all([reader.cancel(), once(seen[0].socket, 'close')]);

  expect((await fetch(url, { method: 'PUT' })).status).toBe(405);
  expect(seen.map(({ url, headers }) => [url, headers.authorization, headers.cookie])).toEqual([
    ['/mcp?team=1', 'Bearer invented', undefined],
  ]);
});
