import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { locateCli } from '../../activities/engines/install.ts';
import { CLIS, readTrace } from '../../activities/engines/table.ts';
import { createMeter } from '../../activities/meter/meter.ts';
import { listen } from '../../activities/meter/stand-in.ts';

export const KINDS = ['codex', 'claude', 'gemini'];
export const MODELS = { codex: 'gpt-6.1-sol', claude: 'claude-sonnet-5-6', gemini: 'gemini-3.1-pro-preview' };
export const KEY = 'invented-key-0123456789';
export const TOKEN = 'token-of-this-try';

export function factsServer(schemas = null) {
  const server = fileURLToPath(new URL('facts-server.mjs', import.meta.url));
  return { 'my_facts-1': { command: 'node', args: [server], schemas } };
}

/** A meter on loopback that keeps what it reports. */
export async function startMeter(kind, baseUrl, options = {}) {
  const reports = [];
  const stops = [];
  const meter = createMeter({
    kind,
    baseUrl,
    credential: { headers: CLIS[kind].wire.keyHeaders(KEY, false), secrets: [KEY] },
    token: TOKEN,
    hostedTools: [],
    cap: { usd: null, tokens: null },
    prices: {},
    model: MODELS[kind],
    admit: async () => true,
    onResponse: (response) => reports.push(response),
    onStop: (why) => stops.push(why),
    ...options,
  });
  const responses = () => [...new Map(reports.map((report) => [report.number, report])).values()];
  return { ...meter, ...(await listen(meter.handle)), reports, stops, responses };
}

/** Runs a real CLI behind the meter, as the runner does but with no sandbox. `files` are relative to its root. */
export async function runCli(
  kind,
  baseUrl,
  { input = {}, meter: options = {}, files = {}, env = {}, timeMs = 120_000 } = {},
) {
  const cli = CLIS[kind];
  const { command } = await locateCli({ kind, version: cli.pinned, bin: null });
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'steelyard-cli-')));
  const [profile, workspace, temporary] = ['profile', 'above/workspace', 'tmp'].map((name) =>
    join(root, name),
  );
  for (const folder of [profile, workspace, temporary]) mkdirSync(folder, { recursive: true });
  await execa('git', ['init', '-q', workspace]);
  const meter = await startMeter(kind, baseUrl, options);
  const launch = cli.launch({
    model: MODELS[kind],
    effort: null,
    settings: {},
    instructions: null,
    instructionFiles: null,
    mcp: {},
    hostedTools: [],
    answerSchema: null,
    login: false,
    meter: { url: meter.url, token: TOKEN },
    profile,
    workspace,
    timeMs: 120_000,
    ...input,
  });
  const own = Object.entries(launch.files).map(([path, text]) => [join('profile', path), text]);
  for (const [path, text] of [...own, ...Object.entries(files)]) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  const PATH = `/first/on/path:${dirname(process.execPath)}:/usr/bin:/bin`;
  const agent = execa(command[0], [...command.slice(1), ...launch.args], {
    cwd: workspace,
    env: { PATH, HOME: profile, TMPDIR: temporary, ...env, ...launch.env },
    extendEnv: false,
    input: 'PROMPT_MARK Do the task.',
    timeout: timeMs,
    reject: false,
  });
  const watch = setInterval(() => meter.stops.length > 0 && agent.kill(), 50);
  try {
    const { stdout, stderr } = await agent;
    await meter.drain(500);
    const trace = readTrace(kind, Buffer.from(stdout), Object.keys(input.mcp ?? {}));
    return {
      trace,
      stdout,
      stderr,
      responses: meter.responses(),
      stops: meter.stops,
      waitedMs: meter.waitedMs(),
    };
  } finally {
    clearInterval(watch);
    await meter.close();
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  }
}
