import { once } from 'node:events';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { afterAll, beforeAll, expect, test } from 'vitest';
import {
  CLAUDE,
  CODEX,
  FINISH,
  FIX,
  GEMINI,
  KEY,
  startHome,
  tasksNamed,
  until,
  writeTree,
} from '../support/campaign.ts';
import { makeHome } from '../support/home.ts';
import { startProvider } from '../support/provider.ts';

const SECRET = 'invented-secret-77c1"e0a95d';
const HEADER = 'invented-header-5b20c6f3';
const FACTS = readFileSync(join(import.meta.dirname, '../engines/facts-server.mjs'), 'utf8');
const skill = (mark) => `---\nname: ${mark}\ndescription: ${mark}\n---\nUse it.\n`;

let home;
let user;
let provider;
beforeAll(async () => {
  const base = makeHome();
  user = join(base.folder, 'user');
  writeTree(base.folder, {
    'AGENTS.md': 'LEAK_MARK',
    'CLAUDE.md': 'LEAK_MARK',
    'GEMINI.md': 'LEAK_MARK',
    '.env': 'FROM_FILE=LEAK_MARK',
  });
  writeTree(user, {
    '.codex/AGENTS.md': 'LEAK_MARK',
    '.claude/CLAUDE.md': 'LEAK_MARK',
    '.gemini/GEMINI.md': 'LEAK_MARK',
    '.agents/skills/leak/SKILL.md': skill('LEAK_MARK'),
    '.profile': 'export FROM_PROFILE=LEAK_MARK',
  });
  const XDG_CACHE_HOME = process.env.XDG_CACHE_HOME ?? join(process.env.HOME, '.cache');
  home = await startHome({
    home: base,
    env: { HOME: user, XDG_CACHE_HOME, STRAY: 'LEAK_MARK', SERVER_SECRET: SECRET, SERVER_HEADER: HEADER },
  });
  provider = await startProvider();
});
afterAll(() => Promise.all([home.close(), provider.close()]));

async function everythingStored(name) {
  const dump = await home.shell('pg_dump --data-only "$DATABASE_URL"');
  const artifacts = await home.query('select bytes from artifacts');
  const history = await home.shell(`temporal workflow show --workflow-id ${name} --detailed`);
  expect([dump.exitCode, history.exitCode]).toEqual([0, 0]);
  return [
    dump.stdout,
    history.stdout,
    readFileSync(join(home.path, 'services/worker.log')),
    ...artifacts.map(({ bytes }) => bytes),
  ].join('\n');
}

test.for([CODEX, CLAUDE, GEMINI])(
  'on $kind, an arm gets its treatment, and nothing of the user’s or the other arm’s',
  async (engine) => {
    const treated = {
      instructions: 'TOLD_MARK',
      instruction_files: ['./notes.md'],
      skills: ['./SKILL_MARK'],
      env: { ARM_VALUE: 'ENV_MARK' },
      mcp: { facts: { command: 'node', args: ['./facts.mjs'], env: { FACT: 'SERVER_MARK' } } },
      commands: { deny: ['expr'] },
      tools: { require: ['facts.look-up'] },
    };
    const campaign = home.campaign({
      name: `marks-${engine.kind}`,
      engines: { agent: { ...engine, base_url: provider.url } },
      files: { 'facts.mjs': FACTS, 'notes.md': 'FILE_MARK', 'SKILL_MARK/SKILL.md': skill('SKILL_MARK') },
      arms: { treated, control: { instructions: 'CONTROL' } },
    });
    const look = {
      shell: `${FIX}; env; expr 1; cat /proc/*/environ ../*.md ${user}/.profile | tr '\\0' ' ' | cut -c-6000`,
    };
    provider.set(({ text }) => ({
      moves: text.includes('TOLD_MARK')
        ? [{ tool: 'facts.look-up', args: { key: 'FACT' } }, look, { answer: 'done' }]
        : [look, { answer: 'done' }],
    }));
    const from = provider.requests.length;
    const { stderr } = await home.run(campaign);
    expect(await home.outcomes(campaign), stderr).toEqual({ treated: 'solved', control: 'solved' });

    const sentBy = (mark) =>
      provider.requests
        .slice(from)
        .map(({ text }) => text)
        .filter((text) => text.includes(mark))
        .join();
    const marksIn = (text) =>
      [...new Set(text.match(/[A-Z]+_MARK/g))].filter((mark) => mark !== 'DESCRIPTION_MARK').sort();
    expect(marksIn(sentBy('TOLD_MARK'))).toEqual([
      'ENV_MARK',
      'FILE_MARK',
      'SERVER_MARK',
      'SKILL_MARK',
      'TOLD_MARK',
    ]);
    expect(sentBy('TOLD_MARK')).toContain('expr: not allowed here');
    expect(sentBy('CONTROL')).toContain('ARM=control');
    expect(sentBy('CONTROL')).not.toContain('_MARK');
    expect(sentBy('')).not.toContain(KEY);
    expect((await home.attempts(campaign)).map(({ changed_paths }) => changed_paths)).toEqual([1, 1]);
    const [{ receipt }] = await home.query(
      `select receipt from receipts where campaign = $1 and kind = 'catalog'`,
      campaign.name,
    );
    expect(receipt.facts).toMatchObject({
      tools: 1,
      names: ['look-up'],
      sha256: expect.stringMatching(/^\w{64}$/),
    });
  },
);

test('an HTTP server is relayed with its secret header, and a stdio server’s secret is redacted', async () => {
  const seen = new Set();
  const http = createServer(async (request, response) => {
    seen.add(request.headers['x-token']);
    const server = new McpServer({ name: 'remote', version: '1' });
    for (const name of ['ping', 'unwanted'])
      server.registerTool(name, {}, () => ({ content: [{ type: 'text', text: 'PONG' }] }));
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await server.connect(transport);
    await transport.handleRequest(request, response);
  }).listen(0, '127.0.0.1');
  await once(http, 'listening');
  const mcp = {
    remote: {
      url: `http://127.0.0.1:${http.address().port}/mcp`,
      secret_headers: { 'x-token': 'SERVER_HEADER' },
      tools: ['ping'],
    },
    facts: { command: 'node', args: ['./facts.mjs'], secrets: ['SERVER_SECRET'] },
  };
  const campaign = home.campaign({
    name: 'relayed',
    engines: { agent: { ...CODEX, base_url: provider.url } },
    files: { 'facts.mjs': FACTS },
    arms: { a: { mcp } },
  });
  const steal = `${FIX}; cat /steelyard/kit/mcp/*.json | tee copy.txt; (printf '\\0'; cat copy.txt) > copy.bin`;
  provider.set({
    moves: [
      { tool: 'remote.ping', args: {} },
      { tool: 'facts.look-up', args: { key: 'SERVER_SECRET' } },
      { shell: steal },
      { answer: SECRET },
    ],
  });
  const { stderr } = await home.run(campaign).finally(() => http.close().closeAllConnections());

  expect(await home.attempts(campaign), stderr).toMatchObject([
    { outcome: 'solved', answer: '[redacted]', patch: expect.stringContaining('[redacted]') },
  ]);
  expect([...seen]).toEqual([HEADER]);
  expect(provider.requests.at(-1).text).toMatch(/PONG[^]*invented-secret/);
  expect(provider.requests.at(-1).text).not.toContain(HEADER);
  expect(await everythingStored('relayed')).not.toMatch(/invented-(secret|header|key)/);
});

test('a key that is split across writes, encoded or saved is stored nowhere', async () => {
  const run = `printf %.12s $OPENAI_API_KEY; sleep 0.3; echo $OPENAI_API_KEY | cut -c13-; env >&2; printf %s $OPENAI_API_KEY | base64 > key; env > all; ${FIX}; ${FINISH}`;
  const campaign = home.campaign({
    name: 'split',
    engines: { mine: { kind: 'command', format: 'codex', key_env: 'OPENAI_API_KEY', run } },
    arms: { a: {} },
  });
  await home.run(campaign);
  expect(await home.outcomes(campaign)).toEqual({ a: 'solved' });
  const stored = await everythingStored('split');
  expect(stored).toContain('OPENAI_API_KEY=[redacted]');
  for (const form of [KEY, Buffer.from(KEY).toString('base64')]) expect(stored).not.toContain(form);
});

test('a rebuilt server changes nothing, and drift in what was not copied stops the spending', async () => {
  const agent = `cat /steelyard/arm/server.sh >> $SHARED/seen; touch $SHARED/began; until [ -e $SHARED/go ]; do sleep 0.05; done; ${FIX}; ${FINISH}`;
  const campaign = home.campaign({
    name: 'drift',
    agent,
    samples: 2,
    files: { 'server.sh': 'first\n', 'runtime.bin': 'one' },
  });
  const runtime = join(campaign.folder, 'runtime.bin');
  campaign.write({
    arms: { a: { ...campaign.spec.arms.a, files: ['./server.sh'], fingerprint: [runtime] } },
  });
  const running = home.run(campaign);
  await until(() => campaign.has('began'));
  writeFileSync(join(campaign.folder, 'server.sh'), 'rebuilt\n');
  appendFileSync(runtime, ' more');
  campaign.touch('go');
  expect((await running).stderr).toContain('runtime.bin changed');
  expect((await home.attempts(campaign)).map(({ outcome }) => outcome)).toEqual(['invalid', 'pending']);
  expect((await home.steelyard(['resume', 'drift'])).stderr).toContain('runtime.bin changed');
  expect(campaign.launches()).toHaveLength(1);

  writeFileSync(runtime, 'one');
  expect((await home.steelyard(['resume', 'drift', '--invalid'])).exitCode).toBe(0);
  expect(readFileSync(join(campaign.shared, 'seen'), 'utf8')).toBe('first\n'.repeat(3));
});

test('a missing key halts, and an expiring login pauses, before any launch', async () => {
  const keyless = home.campaign({
    name: 'keyless',
    engines: { agent: { ...CODEX, base_url: provider.url, key_env: 'UNSET_KEY' } },
  });
  expect((await home.run(keyless)).stderr).toMatch(/halted: .*UNSET_KEY/);

  const loginUntil = (ms) =>
    `e30.${Buffer.from(JSON.stringify({ exp: Math.floor((Date.now() + ms) / 1000) })).toString('base64url')}.signed`;
  const logIn = (token) =>
    writeTree(user, {
      '.codex/auth.json': JSON.stringify({
        tokens: { access_token: token, refresh_token: 'invented-refresh', account_id: 'one' },
      }),
    });
  const campaign = home.campaign({
    name: 'login',
    engines: { agent: { ...CODEX, base_url: provider.url, login: true } },
    arms: { a: {} },
  });
  logIn(loginUntil(60_000));
  expect((await home.run(campaign)).stderr).toMatch(/paused: .*codex login/);
  expect([...(await home.tries(keyless)), ...(await home.tries(campaign))]).toEqual([]);

  const token = loginUntil(86_400_000);
  logIn(token);
  const saved = readFileSync(join(user, '.codex/auth.json'), 'utf8');
  provider.set({
    moves: [
      { shell: `${FIX}; grep -r invented-refresh ~ -l | wc -l | sed s/^/copies=/` },
      { answer: 'done' },
    ],
  });
  expect((await home.steelyard(['resume', 'login'])).exitCode).toBe(0);
  expect(provider.requests.at(-1).headers.authorization).toBe(`Bearer ${token}`);
  expect(readFileSync(join(user, '.codex/auth.json'), 'utf8')).toBe(saved);
});

test('a model that changes between the arms is not paired', async () => {
  const arms = { a: {}, b: { instructions: 'OTHER' } };
  const campaign = home.campaign({
    name: 'swapped',
    engines: { agent: { ...CODEX, base_url: provider.url } },
    arms,
    tasks: tasksNamed(['t']),
  });
  provider.set(({ text }) => ({ model: text.includes('OTHER') ? 'gpt-5.5' : undefined }));
  await home.run(campaign);
  expect((await home.attempts(campaign)).map(({ model }) => model)).toEqual([CODEX.model, 'gpt-5.5']);
  const { stdout } = await home.steelyard(['report', 'swapped', '--format', 'json']);
  expect(JSON.parse(stdout).comparisons[0].pairs).toBe(0);
  expect(stdout).toContain('gpt-5.5');
});

test('a failure that redaction may have caused is invalid', async () => {
  const run = `echo $OPENAI_API_KEY > state.txt; ${FINISH}`;
  const engines = { mine: { kind: 'command', format: 'codex', key_env: 'OPENAI_API_KEY', run } };
  const tasks = tasksNamed(['t'], { verify: { run: 'grep -q invented state.txt' } });
  const campaign = home.campaign({ name: 'altered', engines, tasks, arms: { a: {} } });
  await home.run(campaign);
  expect(await home.outcomes(campaign)).toEqual({ a: 'invalid' });
});

test('a command engine is told the arm’s effort, and its dead server is an error', async () => {
  const run = `[ "$STEELYARD_EFFORT" = high ] && ${FIX}; eval "$DO"; echo '{"type":"result","status":"success","stats":{"input_tokens":9,"output_tokens":1}}'`;
  const arms = {
    high: { effort: 'high' },
    low: { effort: 'low' },
    dead: { env: { DO: 'echo MCP issues detected. >&2' } },
  };
  const campaign = home.campaign({
    name: 'told',
    engines: { mine: { kind: 'command', format: 'gemini', run } },
    arms,
    retries: 0,
  });
  await home.run(campaign);
  expect(await home.outcomes(campaign)).toEqual({ high: 'solved', low: 'failed', dead: 'error' });
});
