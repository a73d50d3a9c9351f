import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { execa } from 'execa';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { formatReport, parseReport } from '../../activities/mcp/reports.ts';
import { fixture, tapOf } from './support.ts';

async function open(tap) {
  const client = new Client({ name: 'test', version: '1' });
  onTestFinished(() => client.close());
  const options = { cwd: tap.folder, env: { OWN: 'own' }, stderr: 'ignore' } as const;
  await client.connect(new StdioClientTransport({ ...tap.launch, ...options }));
  return client;
}

async function list(client) {
  const first = await client.listTools();
  return [...first.tools, ...(await client.listTools({ cursor: first.nextCursor })).tools];
}

test('reports the catalog of every page, each call, and nothing at shutdown', async () => {
  const tap = tapOf({ ...fixture(), env: { ADDED: 'added' } });
  const client = await open(tap);
  const json = JSON.stringify(await list(client));
  const size = {
    tools: 4,
    bytes: Buffer.byteLength(json),
    sha256: createHash('sha256').update(json).digest('hex'),
    description_bytes: 8,
    input_schema_bytes: 4 * 17,
    output_schema_bytes: 17,
  };
  const catalog = { ...size, offered: size, names: ['echo', 'refuse', 'crash', 'env'] };
  expect(tap.reports()).toEqual([{ type: 'listed', server: 'fix', catalog }]);

  const text = 'é'.repeat(500_000);
  expect((await client.callTool({ name: 'echo', arguments: { text } })).content[0].text).toBe(text);
  await client.callTool({ name: 'refuse' });
  expect((await client.callTool({ name: 'env' })).content[0].text).toBe(`own added ${tap.folder}`);
  await client.close();
  expect(tap.reports().slice(1)).toMatchObject([
    { type: 'call', server: 'fix', tool: 'echo', ok: true, output_bytes: 1_000_000 },
    { tool: 'refuse', ok: false, output_bytes: 7 },
    { tool: 'env', ok: true },
  ]);
});

test('a tool outside the subset is neither listed nor reached', async () => {
  const tap = tapOf(fixture(), ['env', 'echo']);
  const client = await open(tap);
  expect((await list(client)).map(({ name }) => name)).toEqual(['echo', 'env']);
  await expect(client.callTool({ name: 'crash' })).rejects.toThrow('Unknown tool: crash');
  expect(tap.reports()).toMatchObject([
    { catalog: { tools: 4, offered: { tools: 2, output_schema_bytes: 0 }, names: ['echo', 'env'] } },
  ]);
});

test('a server without tools is listed unasked', async () => {
  const tap = tapOf(fixture('toolless'));
  await open(tap);
  expect(tap.reports()).toMatchObject([{ type: 'listed', catalog: { tools: 0, names: [] } }]);
});

test('a huge catalog keeps its counts, and as many names as fit', async () => {
  const tap = tapOf(fixture('many'));
  await list(await open(tap));
  expect(Buffer.byteLength(tap.lines()[0])).toBeLessThan(4095);
  expect(tap.reports()[0].catalog.offered.tools).toBe(2004);
  expect(tap.reports()[0].catalog.names.length).toBeGreaterThan(250);
});

test.each([
  ['is missing', { command: 'no-such-server', args: [], env: {} }, null, /could not be started.*ENOENT/],
  ['exits at once', fixture('exit'), null, /^exited with code 7\n.*the last words$/],
  ['refuses initialize', fixture('initialize'), null, /^refused initialize: no licence$/],
  ['fails to list', fixture('tools/list'), null, /^failed tools\/list: no licence$/],
  ['lacks a named tool', fixture(), ['eco'], /^has no tool named eco. Its tools: echo, refuse, crash, env$/],
])('a server that %s is reported once', async (_, server, tools, reason) => {
  const tap = tapOf(server, tools);
  await expect(open(tap).then(list)).rejects.toThrow();
  expect(tap.reports()).toEqual([{ type: 'failed', server: 'fix', reason: expect.stringMatching(reason) }]);
});

test('a server that dies in a call is reported before the client hears of it', async () => {
  const tap = tapOf(fixture());
  await expect((await open(tap)).callTool({ name: 'crash' })).rejects.toThrow('Connection closed');
  expect(tap.reports()).toMatchObject([{ type: 'failed', reason: expect.stringContaining('last words') }]);
});

test.each(['SIGTERM', 'SIGINT'])('%s to the whole group is a normal shutdown', async (signal) => {
  const tap = tapOf(fixture());
  const child = execa(tap.launch.command, tap.launch.args, { detached: true });
  child.stdin.write('{"id":1,"method":"initialize","params":{}}\n');
  await once(child.stdout, 'data');
  process.kill(-child.pid, signal);
  expect((await child).exitCode).toBe(0);
  expect(tap.reports()).toEqual([]);
});

test('lines pass byte for byte, and a batch cannot slip past the subset', async () => {
  const tap = tapOf({ command: 'cat', args: [], env: {} }, ['echo']);
  const odd = '{ "method": "note", "params": {"n": 12345678901234567890, "s": "a\u2028b"} }\nnot JSON';
  const batch = '[{"id":1,"method":"tools/call","params":{"name":"crash"}}]';
  const { stdout } = await execa(tap.launch.command, tap.launch.args, { input: `${batch}\n${odd}\n` });
  expect(stdout).toBe(
    `{"jsonrpc":"2.0","id":1,"error":{"code":-32602,"message":"Unknown tool: crash"}}\n${odd}`,
  );
});

test('any reason fits one atomic write and reads back', () => {
  const reasons = fc.tuple(fc.string({ unit: 'binary' }), fc.nat(3000)).map(([text, n]) => text.repeat(n));
  const property = fc.property(reasons, (reason) => {
    const line = formatReport({ type: 'failed', server: 's', reason });
    expect(Buffer.byteLength(line)).toBeLessThan(4096);
    expect(reason.startsWith(parseReport(line).reason)).toBe(true);
    expect(parseReport(line).reason.length).toBeGreaterThanOrEqual(Math.min(reason.length, 500));
  });
  fc.assert(property, { seed: 1 });
});

test('a line that is no report reads as null', () => {
  const property = fc.property(fc.oneof(fc.string(), fc.json()), (line) => parseReport(line) === null);
  fc.assert(property, { seed: 1 });
  expect(parseReport('{"type":"call","server":"s","tool":"t","ok":true,"output_bytes":-1}')).toBeNull();
  expect(parseReport('{"type":"listed","server":"s","catalog":{"names":[]}}')).toBeNull();
});
