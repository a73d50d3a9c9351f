import { join } from 'node:path';
import { Ajv } from 'ajv';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { freeze } from '../../activities/freeze/freeze.ts';
import { parseSource } from '../../campaign/spec-yaml.ts';
import { campaignJsonSchema } from '../../campaign/spec.ts';
import { BASE, commit, folder, frozenOf, refusal, SHA, write } from './project.ts';

const FULL = `name: trim
corpus:
  repo: ../app
  sha: ${SHA}
  setup: npm ci
engines:
  codex:
    kind: codex
    version: 0.177.4
    model: gpt-6.1-sol
    effort: high
    key_env: OPENAI_API_KEY
    base_url: https://api.openai.com
  mine:
    kind: command
    run: my-agent --json
    format: codex
samples: 5
concurrency: 2
retries: 2
budget: { usd: 40, per_attempt: { usd: 2 } }
prices: {}
limits: { time: 20m, memory: 4GiB, cpus: 1, processes: 192 }
sandbox: { network: provider, read: [], write: [] }
stop_early: false
gates: { total_tokens: { min_reduction_percent: 25 } }
arms:
  shell: {}
  mcp:
    instructions: Use the build tool for every build.
    env: { BUILD_FORMAT: toon }
    mcp: { build: { command: node, args: [./server.js], tools: [run, inspect] } }
    commands: { deny: [make] }
    tools: { require: [build.run] }
tasks:
  trim:
    prompt: Make trim() handle tabs.
    overlay: ./trim/workspace
    protect: ["test/**"]
    verify:
      files: ./trim/hidden
      run: sh check.sh
    solution: ./trim/solution.patch
    script:
      shell: [{ shell: make test }, { answer: done }]
      mcp: [{ tool: build.run, args: { target: test } }, { answer: done }]
`;
const without = (...keys) =>
  stringify(Object.fromEntries(Object.entries(BASE).filter(([key]) => !keys.includes(key))));
const arm = (spec) => ({ arms: { a: spec } });
const task = (spec) => ({ tasks: { t: { prompt: 'p', ...spec } } });
const engine = (spec) => ({ engines: { codex: { model: 'gpt-6.1-sol', ...spec } } });

test('a full campaign freezes, the same each time, and meets the JSON Schema', async () => {
  const names = ['server.js', 'trim/workspace/a', 'trim/hidden/check.sh', 'trim/solution.patch'];
  const root = folder(Object.fromEntries(names.map((name) => [`study/${name}`, `// ${name}`])));
  const sha = commit(join(root, 'app'), { a: '1' });
  const file = write(FULL.replace(SHA, sha), join(root, 'study'));
  const { frozen } = await freeze(file);
  expect(frozen).toMatchObject({
    name: 'trim',
    baseline: 'shell',
    budget: { usd: 40, tokens: null },
    per_attempt: { usd: 2, tokens: null },
    limits: { time_ms: 1_200_000, memory_bytes: 4 * 2 ** 30, output_bytes: 64 * 2 ** 20, cpus: 1 },
    arms: [
      { files: null },
      { mcp: { build: { command: 'node', args: ['{{arm}}/server.js'] } }, fingerprint: ['node'] },
    ],
    tasks: [{ corpus: { repo: join(root, 'app'), sha, setup: 'npm ci' }, verify: { time_ms: 600_000 } }],
  });
  const hidden = ['app/.git', 'study/campaign.yaml', 'study/trim/hidden', 'study/trim/solution.patch'];
  expect(frozen.sandbox.hide).toEqual(hidden.map((path) => join(root, path)));
  expect(JSON.stringify((await freeze(file)).frozen)).toBe(JSON.stringify(frozen));

  const meets = new Ajv({ strict: false }).compile(campaignJsonSchema());
  const short = { ...BASE, 'x-a': 1, sandbox: 'none', arms: { a: null, b: { env: { PORT: 80 } } } };
  expect([parse(FULL), short, { ...BASE, sample: 2 }].map((value) => meets(value))).toEqual([
    true,
    true,
    false,
  ]);
});

test('all mistakes are listed at once, each with its line', async () => {
  const text = `name: trim
corpus: { repo: "https://example.invalid/a", sha: ${SHA} }
engines:
  codex: { model: gpt-6.1-sol }
sampels: 3
baseline: shel
limits: { time: 600 }
arms:
  shell:
  mcp: { env: [A] }
tasks:
  trim:
    prompt_file: ./prompt.md
`;
  expect((await refusal(text)).split('\n')).toEqual([
    'The campaign has 6 mistakes:',
    'campaign.yaml:1: budget: expected `usd` or `tokens` for a paid campaign, got neither. Add `budget: { usd: 20 }` or `budget: { tokens: 5000000 }`, or pass --rehearse.',
    'campaign.yaml:5: sampels: unknown key. Did you mean "samples"?',
    'campaign.yaml:6: baseline: expected an arm (shell, mcp), got "shel". Did you mean "shell"?',
    'campaign.yaml:7: limits.time: expected a duration of up to 7 days, such as 90s, 20m or 1.5h, got "600". Give one number and its unit.',
    'campaign.yaml:10: arms.mcp.env: expected a mapping, got a list. Write it as { key: value }.',
    'campaign.yaml:13: tasks.trim.prompt_file: expected a file, got "./prompt.md", and prompt.md does not exist. Give its path from this file.',
  ]);
});

test.each([
  [{ name: '../x' }, /name: expected a name of up to 100/],
  [{ name: 'x.rehearsal' }, /does not end in ".rehearsal"/],
  [{ name: undefined }, /name: expected text, got nothing. Add the key "name"/],
  [{ corpus: undefined }, /corpus: expected a repository for every task/],
  [{ arms: {} }, /arms: expected at least one/],
  [{ tasks: undefined }, /tasks: expected at least one/],
  [{ arms: { 'a b': {} } }, /expected a name .* got "a b"/],
  [{ arms: { constructor: {} } }, /not reserved/],
  [{ samples: 0 }, /expected at least 1, got 0/],
  [{ samples: 500_001 }, /at most 1,000,000 attempts, got 1,000,002/],
  [{ stop_early: 'yes' }, /expected true or false, got "yes"/],
  [{ sandbox: 'off' }, /sandbox: expected none, got "off"/],
  [{ sandbox: { network: 'opne' } }, /Did you mean "open"/],
  [{ limits: { memory: 4 } }, /expected a size/],
  [{ gates: { total_token: {} } }, /Did you mean "total_tokens"/],
  [{ gates: { arms: ['nope'] } }, /gates.arms\[0\]: expected an arm/],
  [
    { engines: { mine: { model: 'm' } } },
    /mine.kind: expected codex or claude or gemini or command or script, got nothing/,
  ],
  [{ engines: { gemini: { model: 'gemini-3.8-flash', login: true } } }, /expected an API key for gemini/],
  [engine({ version: 'latest' }), /expected an exact version/],
  [engine({ version: '1.2.3', bin: 'codex' }), /got both/],
  [engine({ base_url: 'http://example.invalid' }), /expected https/],
  [arm({ env: { HOME: '/x' } }), /not part of the profile or the meter, got "HOME"/],
  [arm({ env: { ANTHROPIC_BASE_URL: 'x' } }), /not part of the profile or the meter/],
  [arm({ engines: { codx: {} } }), /Did you mean "codex"/],
  [arm({ tools: { require: ['build.run'] } }), /expected a server of the arm \(none\), got "build"/],
  [arm({ tools: { require: ['make'] }, commands: { deny: ['make'] } }), /which it bars/],
  [
    arm({ mcp: { s: { command: 'x', tools: ['a'] } }, tools: { require: ['s.b'] } }),
    /a tool that the arm offers/,
  ],
  [arm({ mcp: { s: { comand: 'x' } } }), /one of the keys command, url, got comand. Did you mean "command"/],
  [arm({ mcp: { s: { command: 'node server.js' } } }), /Put its arguments in `args`/],
  [arm({ mcp: { s: { command: 'node', args: ['./gone.js'] } } }), /gone.js does not exist/],
  [arm({ mcp: { s: { command: 'x', env: { A: '${A}' } } } }), /variables are not expanded/],
  [arm({ mcp: { s: { command: 'x', secrets: ['OPENAI_API_KEY'] } } }), /an engine's key/],
  [task({ prompt_file: 'campaign.yaml' }), /got both/],
  [task({ prompt: 'a\0b' }), /got a NUL/],
  [task({ protect: ['/test'] }), /from the root of the repository/],
  [task({ answer: {} }), /expected a check/],
  [task({ answer: { schema: { typ: 'object' } } }), /does not compile/],
  [task({ script: [{ shel: 'ls' }] }), /script\[0\]: expected one of the keys shell, .*Did you mean "shell"/],
  [task({ script: [{ shell: 'ls', exti: 1 }] }), /script\[0\].exti: unknown key. Did you mean "exit"/],
  [task({ script: [{ apply: 'solution' }] }), /a task with a `solution`/],
  [task({ script: { mpc: [{ answer: 'a' }] } }), /Did you mean "mcp"/],
  [task({ script: { mcp: [{ tool: 'build.run' }] } }), /for arm mcp, expected a server/],
])('one mistake in %j', async (campaign, message) => {
  const text = await refusal(campaign);
  expect(text).toMatch(/^campaign.yaml:\d+: .*$/);
  expect(text).toMatch(message);
});

test.each([
  { corpus: { repo: 'https://hush-1@example.invalid/a', sha: SHA } },
  { corpus: { repo: 'ssh://me:hush-1@example.invalid/a', sha: SHA } },
  engine({ key_env: 'hush-1' }),
  engine({ base_url: 'https://me:hush-1@example.invalid' }),
  arm({ mcp: { s: { url: 'https://example.invalid', headers: { Authorization: 'hush-1' } } } }),
])('a secret is refused and not repeated: %j', async (campaign) => {
  expect(await refusal(campaign)).not.toContain('hush');
});

test('defaults follow the kind of engine', async () => {
  const engines = {
    claude: { model: 'm', login: true },
    codex: { model: 'm', login: true },
    local: { kind: 'codex', model: 'm', base_url: 'http://127.0.0.1:9/api/v1/' },
    script: null,
  };
  expect((await frozenOf({ engines }, { rehearse: true })).engines).toMatchObject([
    { kind: 'claude', key_env: 'CLAUDE_CODE_OAUTH_TOKEN', base_url: 'https://api.anthropic.com' },
    { base_url: 'https://chatgpt.com/backend-api/codex' },
    { key_env: 'OPENAI_API_KEY', base_url: 'http://127.0.0.1:9/api' },
    { kind: 'script', tokenizer: 'chars', warm: false },
  ]);
});

test('short forms are filled out', async () => {
  const { arms, tasks } = await frozenOf({
    ...arm({
      effort: 'low',
      settings: { a: 1, b: 1 },
      engines: { codex: { settings: { b: 2 } } },
      tools: { require: ['make'], forbid: ['curl'] },
      commands: { deny: ['curl'] },
      polling: { after: ['10s'], every: '1.5s' },
    }),
    ...task({ script: [{ answer: 42 }], rules: { fail_first: 'make' }, protect: ['./test/'] }),
  });
  expect(arms[0]).toMatchObject({
    commands: { deny: ['curl'], log: ['make'] },
    engines: { codex: { model: null, effort: 'low', settings: { a: 1, b: 2 } } },
    polling: { after_ms: [10_000], every_ms: 1500 },
  });
  expect(tasks[0]).toMatchObject({
    script: { default: [{ answer: '42' }] },
    rules: { fail_first: ['make'] },
    protect: ['test/**'],
  });
});

describe('YAML', () => {
  test.each(['0'.repeat(39) + '7', '1e' + '5'.repeat(38), '1'.repeat(38) + 'e5'])(
    'numbers stay as typed: %s',
    async (sha) => {
      const frozen = await frozenOf(`${without('corpus', 'engines', 'arms')}
corpus: { repo: "git@example.invalid:a.git", sha: ${sha} }
engines: { codex: { model: gpt-6.1-sol, version: 1.10, settings: { n: 1.50 } } }
arms: { b: { env: { A: 010, B: True, C: 1.0 } }, 10: {}, B: {}, 2: {}, 1.10: {} }`);
      expect(frozen.tasks[0].corpus.sha).toBe(sha);
      expect(frozen.engines[0]).toMatchObject({ version: '1.10', settings: { n: 1.5 } });
      expect(frozen.arms.map(({ name }) => name)).toEqual(['b', '10', 'B', '2', '1.10']);
      expect(frozen.arms[0].env).toEqual({ A: '010', B: 'True', C: '1.0' });
    },
  );

  test('a file reads the same however it was saved', async () => {
    const root = folder();
    const campaign = { ...BASE, ...task({ prompt: 'Café\nau lait\n' }) };
    const text = stringify(campaign);
    const utf16 = Buffer.from(`\uFEFF${text}`, 'utf16le');
    const forms = [`\uFEFF${text}`, text.replaceAll('\n', '\r\n'), utf16, Buffer.from(utf16).swap16()];
    const clean = await frozenOf(text, {}, root);
    for (const form of [...forms, JSON.stringify(campaign, null, '\t')]) {
      expect(await frozenOf(form, {}, root)).toEqual(clean);
    }
    expect(await refusal(Buffer.from(text, 'latin1'))).toMatch(/yaml:\d+: expected UTF-8/);
  });

  test('an anchor serves any number of merges, and own keys win', async () => {
    const tasks = Array.from({ length: 300 }, (_, index) => `  t${index}: { prompt: own, <<: *task }`);
    const frozen = await frozenOf(
      `${without('tasks')}x-task: &task { prompt: p, protect: [a] }\ntasks:\n${tasks.join('\n')}`,
    );
    expect(frozen.tasks[299]).toMatchObject({ name: 't299', prompt: 'own', protect: ['a'] });
  });

  const bomb = Array.from({ length: 12 }, (_, n) => `x-${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);
  test.each([
    ['nothing', '', /expected a mapping with name/],
    ['tabs', 'arms:\n\ta: {}', /:2: .*Indent with spaces/],
    ['a repeated key', `${without()}name: again`, /duplicate "name" \(first on line 1\)/],
    ['a bare glob', 'protect: [*.js]', /starts with "\*" in quotes/],
    ['a colon in a prompt', 'prompt: Fix this: now', /": " in quotes/],
    [
      'a number sign in a prompt',
      `${without('tasks')}tasks:\n  t:\n    prompt: Fix bug #12 now`,
      /cut short by the comment "#12 now"/,
    ],
    ['a Markdown fence', '```yaml\nname: a\n```', /Remove the Markdown fence/],
    ['a non-breaking space', 'name:\u00a0a\nsamples: 1', /non-breaking/],
    ['an empty value', `${without()}samples:`, /got nothing. Fill it in/],
    ['two documents', 'a: 1\n---\nb: 2', /one YAML document/],
    ['an alias bomb', `x-0: &a0 x\n${bomb.join('\n')}`, /once aliases are expanded/],
    ['an alias in itself', 'a: &a [*a]', /levels of nesting/],
    ['deep nesting', '['.repeat(20_000) + ']'.repeat(20_000), /levels of nesting/],
    ['too many bytes', '#'.repeat(8 * 2 ** 20 + 1), /at most 8 MiB/],
  ])('%s is refused by its cause', async (_name, text, message) => {
    expect(await refusal(text)).toMatch(message);
  });

  test('any JSON value is read back', () => {
    const values = fc
      .jsonValue({ maxDepth: 4 })
      .filter((value) => !/"(__proto__|<<)"/.test(JSON.stringify(value)));
    const property = fc.property(values, (value) => {
      for (const text of [JSON.stringify(value), stringify(value)]) {
        expect(JSON.stringify(parseSource('f', text, []).value)).toBe(JSON.stringify(value));
      }
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  test('any value at any key is accepted or refused with a line', async () => {
    const root = folder();
    const campaign = { ...parse(FULL), corpus: BASE.corpus };
    const pathsOf = (value) =>
      typeof value === 'object'
        ? Object.keys(value).flatMap((key) => [[key], ...pathsOf(value[key]).map((rest) => [key, ...rest])])
        : [];
    const paths = fc.constantFrom(...pathsOf(campaign).filter((path) => path.at(-1) !== 'sha'));
    const property = fc.asyncProperty(paths, fc.jsonValue({ maxDepth: 1 }), async (path, value) => {
      const changed = structuredClone(campaign);
      path.slice(0, -1).reduce((holder, key) => holder[key], changed)[path.at(-1)] = value;
      expect(await refusal(JSON.stringify(changed), {}, root)).toMatch(/campaign.yaml:1: /);
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });
});
