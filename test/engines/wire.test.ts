import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CLIS } from '../../activities/engines/table.ts';
import { createPayloadReader } from '../../activities/meter/payloads.ts';
import { createRedactor } from '../../activities/meter/redact.ts';
import { UNKNOWN_USAGE } from '../../campaign/usage.ts';

const seeded = { seed: 5, numRuns: 200 };
const chunks = (bytes, size) =>
  Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
    bytes.subarray(index * size, (index + 1) * size),
  );

function readAll(kind, ...payloads) {
  const reading = {
    model: null,
    usage: UNKNOWN_USAGE,
    hourWrites: 0,
    begun: false,
    finished: false,
    error: null,
  };
  for (const payload of payloads) CLIS[kind].wire.read(reading, payload);
  return reading;
}

test('what follows a long string survives, whatever the string holds and wherever the chunks fall', () => {
  const texts = fc.string({
    unit: fc.constantFrom('a', '"', '\\', '\n', '\u0001', 'é', '😀'),
    minLength: 1,
    maxLength: 9,
  });
  fc.assert(
    fc.property(texts, fc.integer({ min: 1, max: 5000 }), fc.boolean(), (text, size, streamed) => {
      const json = JSON.stringify({ long: text.repeat(2500), short: text, count: 7 });
      const payloads = [];
      const reader = createPayloadReader((payload) => payloads.push(payload));
      for (const chunk of chunks(
        Buffer.from(streamed ? `: "ping\r\n\r\ndata: ${json}\r\n\r\n` : json),
        size,
      )) {
        reader.feed(chunk);
      }
      reader.end();
      expect(payloads).toMatchObject([{ short: text, count: 7 }]);
      expect(payloads[0].long.length).toBeLessThan(2100);
    }),
    seeded,
  );
});

test('a secret is masked wherever the chunks fall, and nothing else changes', () => {
  const secret = 'sk-sk-secret';
  const texts = fc
    .array(fc.constantFrom(secret, 'sk-', 'sk-sk-sec', 'é', ' '))
    .map((parts) => parts.join(''));
  fc.assert(
    fc.property(texts, fc.integer({ min: 1, max: 30 }), (text, size) => {
      const redactor = createRedactor([secret]);
      const out = [...chunks(Buffer.from(text), size).map((chunk) => redactor.push(chunk)), redactor.flush()];
      expect(Buffer.concat(out).toString()).toBe(text.replaceAll(secret, '[redacted]'));
    }),
    seeded,
  );
});

test("Anthropic's last counts replace its first, and its own compaction is added", () => {
  const first = {
    input_tokens: 3,
    cache_read_input_tokens: 50,
    cache_creation_input_tokens: 20,
    output_tokens: 1,
  };
  const usage = { ...first, cache_creation: { ephemeral_1h_input_tokens: 15 } };
  const start = { type: 'message_start', message: { usage } };
  expect(readAll('claude', start)).toMatchObject({
    usage: { input_tokens: 73, output_tokens: null },
    hourWrites: 15,
  });
  const iterations = [
    { type: 'compaction', input_tokens: 1000, output_tokens: 100 },
    { type: 'message', ...first },
  ];
  const last = { input_tokens: 4, cache_read_input_tokens: null, output_tokens: 9, iterations };
  expect(readAll('claude', start, { type: 'message_delta', usage: last }).usage).toEqual({
    input_tokens: 1074,
    cached_input_tokens: 50,
    cache_write_tokens: 20,
    output_tokens: 109,
    reasoning_tokens: null,
  });
});

test("Google's running counts are not the final ones, and the zeros it omits are zeros", () => {
  const usageMetadata = { promptTokenCount: 10, toolUsePromptTokenCount: 5, candidatesTokenCount: 2 };
  const end = { candidates: [{ finishReason: 'STOP' }] };
  expect(readAll('gemini', { usageMetadata }, end).usage.output_tokens).toBeNull();
  expect(Object.values(readAll('gemini', { ...end, usageMetadata }).usage)).toEqual([15, 0, 0, 2, 0]);
});

test.each([
  [
    'codex',
    { tools: [{ type: 'function' }, { type: 'web_search_preview' }, { type: 'mcp' }] },
    ['web_search', 'mcp'],
  ],
  [
    'codex',
    { input: [{ tools: [{ type: 'namespace', tools: [{ type: 'code_interpreter' }] }] }] },
    ['code_interpreter'],
  ],
  [
    'codex',
    { background: true, input: [{ content: [{ file_url: 'https://a.test' }] }] },
    ['web_fetch', 'background'],
  ],
  [
    'claude',
    { tools: [{ name: 'Bash' }, { type: 'web_fetch_20250910' }], mcp_servers: [{}] },
    ['web_fetch', 'mcp'],
  ],
  [
    'gemini',
    { tools: [{ functionDeclarations: [] }, { google_search: {}, urlContext: {} }] },
    ['web_search', 'web_fetch'],
  ],
  ['gemini', { tools: { codeExecution: {} } }, ['code_execution']],
])('%s hosted tools in %j', (kind, request, tools) => {
  expect(CLIS[kind].wire.hostedTools('', request)).toEqual(tools);
});
