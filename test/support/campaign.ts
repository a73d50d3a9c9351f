import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import pg from 'pg';
import { stringify } from 'yaml';
import { types } from '../../db/ledger.ts';
import { makeHome } from './home.ts';

export const CODEX = { kind: 'codex', version: '0.177.4', model: 'gpt-6.1-sol' };
export const CLAUDE = { kind: 'claude', version: '2.1.358', model: 'claude-sonnet-5-5' };
export const GEMINI = { kind: 'gemini', version: '0.72.0', model: 'gemini-3.8-flash' };
export const KEY = 'invented-key-4f9c2d7e81b3';
export const FIX = 'echo fixed > state.txt';
export const FINISH = say({
  type: 'turn.completed',
  usage: { input_tokens: 100, cached_input_tokens: 40, output_tokens: 20 },
});
export const OUTAGE = `${say({ type: 'turn.failed', error: { message: 'unexpected status 503 Service Unavailable' } })}; exit 1`;

/** A shell command that prints these events of a Codex stream. */
export function say(...events) {
  return `printf '%s\\n' ${events.map((event) => `'${JSON.stringify(event).replaceAll("'", `'\\''`)}'`).join(' ')}`;
}

export function writeTree(folder, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
    if (String(text).startsWith('#!')) chmodSync(join(folder, path), 0o755);
  }
}

export function commitAll(repo, message = 'Start') {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null' };
  const git = (...args) =>
    execFileSync(
      'git',
      ['-c', 'gc.auto=0', '-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args],
      {
        cwd: repo,
        env,
      },
    );
  git('-c', 'init.defaultBranch=main', 'init', '-q');
  git('add', '-A');
  git('commit', '-qm', message);
  return git('rev-parse', 'HEAD').toString().trim();
}

export async function until(test, what = String(test), limitMs = 120_000) {
  for (const since = Date.now(); Date.now() - since < limitMs; await sleep(25)) {
    const result = await test();
    if (result) return result;
  }
  throw new Error(`Gave up waiting for ${what}`);
}

export function tasksNamed(names, task = {}) {
  return Object.fromEntries(
    names.map((name) => [name, { prompt: name, verify: { run: 'grep -q fixed state.txt' }, ...task }]),
  );
}

/**
 * A campaign in a folder of its own. Its `command` agent logs its launch outside the product, as `TASK ARM`,
 * and then runs the arm's `DO`, or `agent`. `$SHARED` is a folder that the test can see too.
 */
export function makeCampaign(
  parent,
  { name, agent = `${FIX}; ${FINISH}`, corpus = {}, files = {}, ...spec },
) {
  const root = mkdtempSync(join(parent, `${name}-`));
  const [repo, folder, shared] = ['repo', 'campaign', 'shared'].map((part) => join(root, part));
  writeTree(repo, { 'state.txt': 'broken\n', ...corpus });
  writeTree(folder, { '.keep': '', ...files });
  writeTree(shared, { launches: '' });
  const arms = Object.entries(spec.arms ?? { a: {}, b: {} }).map(([arm, rest]) => [
    arm,
    { ...rest, env: { ...rest.env, ARM: arm, SHARED: shared } },
  ]);
  const full = {
    name,
    corpus: { repo, sha: commitAll(repo), ...(spec.setup && { setup: spec.setup }) },
    engines: {
      mine: {
        kind: 'command',
        format: 'codex',
        run: `TASK=$(tail -n 1); echo "$TASK $ARM" >> $SHARED/launches; eval "$DO"; ${agent}`,
      },
    },
    budget: { tokens: 1e9, per_attempt: { tokens: 1e6 } },
    sandbox: { write: [shared] },
    tasks: tasksNamed(['t']),
    ...spec,
    setup: undefined,
    arms: Object.fromEntries(arms),
  };
  const file = join(folder, 'campaign.yaml');
  const write = (changes = {}) =>
    writeFileSync(file, stringify({ ...full, ...changes }, { aliasDuplicateObjects: false }));
  write();
  return {
    name,
    file,
    folder,
    repo,
    shared,
    spec: full,
    write,
    launches: () => readFileSync(join(shared, 'launches'), 'utf8').split('\n').filter(Boolean),
    touch: (flag) => writeFileSync(join(shared, flag), ''),
    has: (flag) => existsSync(join(shared, flag)),
  };
}

/** A home with its services up, and direct lines to Postgres and the Temporal CLI. */
export async function startHome({ env = {}, up = [], home = makeHome() } = {}) {
  const workerEnv = { OPENAI_API_KEY: KEY, ANTHROPIC_API_KEY: KEY, GEMINI_API_KEY: KEY, ...env };
  const steelyard = (args, options = {}) =>
    home.steelyard(args, { ...options, env: { ...workerEnv, ...options.env } });
  const restart = async () => {
    const { exitCode, stderr } = await steelyard(['up', ...up]);
    if (exitCode !== 0) throw new Error(stderr);
  };
  await restart();
  const { stdout: exports } = await steelyard(['env']);
  /** A line as a user types it after `eval "$(steelyard env)"`. */
  const shell = (line) =>
    execa('sh', ['-c', `${exports}\n${line}`], { env: home.env, extendEnv: false, reject: false });
  const databaseUrl = (await shell('echo "$DATABASE_URL"')).stdout;
  const pool = new pg.Pool({ connectionString: databaseUrl, types })
    .on('error', () => {})
    .on('connect', (client) => client.on('error', () => {}));
  const query = async (text, ...values) => (await pool.query(text, values)).rows;
  return {
    ...home,
    steelyard,
    spawn: (args, options = {}) => home.spawn(args, { ...options, env: { ...workerEnv, ...options.env } }),
    restart,
    shell,
    query,
    databaseUrl,
    campaign: (spec) => makeCampaign(home.folder, spec),
    run: (campaign, ...args) => steelyard(['run', campaign.file, '--yes', ...args]),
    attempts: ({ name }) =>
      query('select * from attempts where campaign = $1 order by sample, engine, task, arm', name),
    tries: ({ name }) =>
      query('select * from tries where campaign = $1 order by sample, engine, task, arm, try', name),
    outcomes: async ({ name }, key = 'arm') =>
      Object.fromEntries(
        (await query('select * from attempts where campaign = $1', name)).map((row) => [
          row[key],
          row.outcome,
        ]),
      ),
    status: async ({ name }) => JSON.parse((await steelyard(['status', name, '--json'])).stdout),
    kill: (service) => process.kill(home.pidOf(service), 'SIGKILL'),
    /** Runners and whatever they started. */
    strays: () => home.processes().filter(({ command }) => /runner\.cjs|bwrap/.test(command)),
    close: () => pool.end().finally(home.close),
  };
}
