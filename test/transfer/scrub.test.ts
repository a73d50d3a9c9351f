import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Frozen } from '../../campaign/frozen.ts';
import { maskSettings } from '../../report/bundle/private.ts';
import { Scrubber } from '../../report/bundle/scrub.ts';
import { KEY } from './support.ts';

const frozen = {
  engines: [{ kind: 'command', run: 'AGENT_TOKEN=t0ps3cret-1 /srv/tools/agent --route /api/v1 2>/dev/null' }],
  arms: [
    {
      fingerprint: ['node'],
      env: { DB_PASSWORD: 'hunter2"x', SORT_KEY: 'created_at', MAX_TOKENS: '100000', API_KEY: 'test' },
      mcp: {
        web: {
          url: 'https://mcp.example.com/?api_key=q1w2e3r4',
          headers: { Authorization: 'Bearer opaque-value', Accept: 'application/json' },
        },
        local: {
          command: 'node',
          args: ['--password', 'swordfish', '--token', 'z9y8x7w6', '--port=80'],
          env: {},
        },
      },
    },
  ],
  tasks: [{ corpus: { repo: '/home/ada/clients/café app', setup: null } }],
  sandbox: { read: ['/data', '/usr/share'], write: [], hide: ['/home/ada/study/hidden'] },
} as unknown as Frozen;
const locals = {
  file: '/home/ada/study/campaign.yaml',
  folders: {},
  home: '/home/ada',
  fingerprinted: [],
  hosts: [
    { id: '7f3a9c2e-host', name: 'ada-laptop' },
    { id: '11aa22bb-host', name: 'build' },
  ],
};
const scrub = (text: string, isSource = false) =>
  new Scrubber(frozen, locals).bytes(Buffer.from(text), isSource).toString();

const LEAKS = {
  'cd /home/ada/study/hidden': 'cd <campaign>/hidden',
  '"a\\n/home/ada/clients/café app/x.c"': '"a\\n<path-2>/x.c"',
  'cc -I/home/ada/include /data/x': 'cc -I<home>/include <path-1>/x',
  'projects/-home-ada-study-x': 'projects/<campaign>-x',
  '/Users/bob/x /mnt/sy/slots/0123456789ab-agent-1/a':
    '<home>/x <steelyard-home>/slots/0123456789ab-agent-1/a',
  'me@build on ada-laptop 7f3a9c2e-host': 'me@<host> on <host> <host>',
  'hunter2\\"x t0ps3cret-1 q1w2e3r4 z9y8x7w6 opaque-value': Array(5).fill('[REDACTED]').join(' '),
  [`"a\\n${KEY}"`]: '"a\\n[REDACTED]"',
  'bearer abcdefgh12345678': 'Bearer [REDACTED]',
  'postgres://me:pa55@db/x': 'postgres://[REDACTED]@db/x',
};

test.each(Object.entries(LEAKS))('replaces what is private in %s', (text, expected) => {
  expect(scrub(text)).toBe(expected);
});

const SOURCE = [
  '+headers.Authorization = `Bearer ${token}`; // Bearer YOUR_ACCESS_TOKEN_HERE',
  "+app.get('/api/v1', '/data', '/home/index', '/home/adam'); const password = form.password;",
  '+test(created_at, 100000, "application/json"); npm run build; pip install sk-learn-is-not-a-key-at-all',
  '+const url = "postgres://user:password@localhost/db"; task-0123456789abcdefghijklmn',
];

test('leaves ordinary source code, and bytes that are not UTF-8, as they are', () => {
  const patch = Buffer.concat([Buffer.from(SOURCE.join('\n')), Buffer.from([0xff, 0xa0, 0])]);
  const scrubbed = new Scrubber(frozen, locals).bytes(Buffer.concat([patch, Buffer.from(KEY)]), true);
  expect(scrubbed).toEqual(Buffer.concat([patch, Buffer.from('[REDACTED]')]));
});

test('a private key in a patch keeps its lines', () => {
  const pem = (...lines: string[]) =>
    ['-----BEGIN PRIVATE KEY-----', ...lines, '-----END PRIVATE KEY-----']
      .map((line) => `+${line}\n`)
      .join('');
  expect(scrub(pem('Ab+/'.repeat(16), 'Qw9='), true)).toBe(pem('[REDACTED]', '[REDACTED]'));
});

test("masks the arms' headers and secret settings, and keeps the rest", () => {
  const [arm] = new Scrubber(frozen, locals).value(maskSettings(frozen)).arms;
  const masked = '[REDACTED]';
  expect(arm!.env).toEqual({
    DB_PASSWORD: masked,
    SORT_KEY: 'created_at',
    MAX_TOKENS: '100000',
    API_KEY: masked,
  });
  expect(arm!.mcp).toMatchObject({
    web: {
      url: `https://mcp.example.com/?api_key=${masked}`,
      headers: { Authorization: masked, Accept: masked },
    },
    local: { args: ['--password', masked, '--token', masked, '--port=80'] },
  });
});

test('scrubbing again on another host changes nothing', () => {
  const here = new Scrubber(frozen, locals);
  const nowhere = { file: null, folders: {}, home: null, fingerprinted: [], hosts: [] };
  const there = new Scrubber(here.value(maskSettings(frozen)), nowhere);
  const pieces = fc.constantFrom(
    ...Object.keys(LEAKS),
    ...SOURCE,
    'Authorization: ',
    'file://',
    ' ',
    '\\n',
    '/',
    'a',
  );
  const property = fc.property(fc.array(pieces), fc.boolean(), (parts, isSource) => {
    const once = here.bytes(Buffer.from(parts.join('')), isSource);
    expect(there.bytes(once, isSource).toString()).toBe(once.toString());
  });
  fc.assert(property, { seed: 6, numRuns: 2000 });
});

test('how an artifact is cut into chunks makes no difference', async () => {
  const key = ['-----BEGIN PRIVATE KEY-----', 'Ab+/'.repeat(16), 'Qw9=', '-----END PRIVATE KEY-----'];
  const bytes = Buffer.from([...key, ...Object.keys(LEAKS), ...key].join('\n'));
  const scrubber = new Scrubber(frozen, locals);
  for (let size = 1; size <= bytes.length; size += 7) {
    const chunks = [];
    for (let start = 0; start < bytes.length; start += size) chunks.push(bytes.subarray(start, start + size));
    const streamed = await buffer(scrubber.stream(Readable.from(chunks), false));
    expect(streamed.toString()).toBe(scrubber.bytes(bytes, false).toString());
  }
});
