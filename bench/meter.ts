// The meter's delay and memory, and the stream readers' speed: `npm run build && npx tsx bench/meter.ts`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import { readTrace } from '../activities/engines/table.ts';
import { write } from '../activities/meter/http.ts';
import { nodeFlags } from '../activities/runner/launch.ts';
import { listen } from '../activities/meter/stand-in.ts';

const USAGE = '"usage":{"input_tokens":7,"output_tokens":3}';
const END = `data: {"type":"response.completed","response":{${USAGE}}}\n\n`;
const DELTAS = `data: {"type":"response.output_text.delta","delta":"${'x'.repeat(145)}"}\n\n`.repeat(500);
const STREAMS = {
  short: [END],
  '100 MB of events': [...Array(1000).fill(DELTAS), END],
  '100 MB in one event': [
    'data: {"type":"response.completed","response":{"text":"',
    ...Array(1000).fill('x'.repeat(100_000)),
    `",${USAGE}}}\n\n`,
  ],
};

// In a process of its own, from the build, as in a runner.
const METER = `
  import { createServer } from 'node:http';
  import { createMeter } from '${new URL('../dist/activities/meter/meter.js', import.meta.url)}';
  let last;
  const meter = createMeter({
    kind: 'codex', baseUrl: process.argv[1], credential: { headers: {}, secrets: ['invented-key'] }, token: 't',
    hostedTools: [], cap: { usd: null, tokens: null }, model: 'm',
    prices: { m: { input: 1, cached_input: 1, cache_write: 1, output: 1, tiers: [] } },
    admit: async () => true, onResponse: (response) => (last = response), onStop() {},
  });
  const server = createServer(meter.handle).listen(0, '127.0.0.1', () => process.send(server.address().port));
  process.on('message', () => process.send({ last, rss: process.memoryUsage.rss() }));
  process.on('disconnect', process.exit);`;

let pieces = STREAMS.short;
const provider = await listen(async (req, res) => {
  await once(req.resume(), 'end');
  for (const piece of pieces) await write(res, Buffer.from(piece));
  res.end();
});
const meter = spawn(
  process.execPath,
  [...nodeFlags(true), '--input-type=module', '-e', METER, provider.url],
  {
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  },
);
const meterUrl = `http://127.0.0.1:${(await once(meter, 'message'))[0]}`;
const ask = async () => (meter.send('?'), (await once(meter, 'message'))[0]);
const body = JSON.stringify({ model: 'm', input: Array(50).fill({ content: [{ text: 'x'.repeat(1000) }] }) });

async function firstByteMs(url) {
  const started = performance.now();
  const sent = request(`${url}/v1/responses`, { method: 'POST', headers: { authorization: 'Bearer t' } });
  const [response] = await once(sent.end(body), 'response');
  const ended = once(response, 'end');
  await once(response, 'data');
  const ms = performance.now() - started;
  await ended;
  return ms;
}

async function medianMs(url) {
  const times = [];
  while (times.length < 101) times.push(await firstByteMs(url));
  return times.sort((a, b) => a - b)[50];
}

const megabytes = (bytes) => `${Math.round(bytes / 2 ** 20)} MiB`;
console.log('idle:', megabytes((await ask()).rss));
const added = (await medianMs(meterUrl)) - (await medianMs(provider.url));
console.log(`first byte of a 50 KB request: +${added.toFixed(2)} ms (median of 101)`);
for (const [name, stream] of Object.entries(STREAMS)) {
  pieces = stream;
  const started = performance.now();
  const passing = firstByteMs(meterUrl).then(() => null);
  let peak = 0;
  do peak = Math.max(peak, (await ask()).rss);
  while ((await Promise.race([passing, new Promise((resolve) => setTimeout(resolve, 20, true))])) !== null);
  const { last } = await ask();
  const ms = Math.round(performance.now() - started);
  console.log(`${name}: ${last.state}, ${last.output_tokens} out, ${ms} ms, sampled peak ${megabytes(peak)}`);
}
meter.disconnect();
await provider.close();

const LINES = [
  ['codex', '{"type":"item.completed","item":{"type":"command_execution","command":"bash -c \'make\'"}}'],
  ['claude', '{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Bash"}],"usage":{}}}'],
  ['gemini', '{"type":"message","role":"assistant","content":"word ","delta":true}'],
  ['codex', 'plain text'],
];
for (const [format, line] of LINES) {
  const transcript = Buffer.alloc(64 << 20, `${line}\n`);
  const started = performance.now();
  readTrace(format, transcript);
  console.log(`64 MiB of ${line.slice(0, 25)} as ${format}: ${Math.round(performance.now() - started)} ms`);
}
