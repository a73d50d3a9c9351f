/** Everything that can go wrong for nothing, done before a try is claimed. */
import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { KEY_ADVICE, SetupError } from '../../campaign/errors.ts';
import { named, type Arm, type CommandEngine, type Frozen, type Task } from '../../campaign/frozen.ts';
import { movesOf, type Move } from '../../campaign/script.ts';
import type { Snapshot } from '../corpus/snapshot.ts';
import { readCredential } from '../engines/credentials.ts';
import { locateCli } from '../engines/install.ts';
import { merge } from '../engines/json.ts';
import { materialize, readBlob } from '../host/files.ts';
import { distPath } from '../host/home.ts';
import { isWithin } from '../host/paths.ts';
import type { Site } from '../host/site.ts';
import type { Agent, HeldSecrets, Job } from '../runner/job.ts';
import { sandboxInForce } from '../sandbox/shell.ts';
import { viewOf } from '../sandbox/view.ts';
import { simpleCommands } from '../../campaign/shell.ts';
import { fingerprintsOf } from './fingerprint.ts';
import { snapshotOf } from './snapshot.ts';

export interface Prepared {
  snapshot: Snapshot;
  job: Omit<Job, 'id' | 'workspace' | 'cpus'>;
  secrets: HeldSecrets;
}

export interface Choice {
  engine: Frozen['engines'][number];
  task: Task;
  arm: Arm;
  /** Played in place of the task's script, and never paid for. */
  moves?: Move[];
}

export function choose(frozen: Frozen, cell: Record<'engine' | 'task' | 'arm', string>): Choice {
  return {
    engine: named(frozen.engines, cell.engine),
    task: named(frozen.tasks, cell.task),
    arm: named(frozen.arms, cell.arm),
  };
}

export async function prepare(site: Site, frozen: Frozen, choice: Choice): Promise<Prepared> {
  const { home, read } = site;
  const { task, arm } = choice;
  const [{ agent, credential, programs, watched }, snapshot, sandbox] = await Promise.all([
    agentOf(site, frozen, choice),
    snapshotOf(site, frozen, task),
    sandboxInForce(frozen),
  ]);
  const serverSecrets: Record<string, string> = {};
  const headers: HeldSecrets['headers'] = {};
  for (const [name, server] of Object.entries(arm.mcp)) {
    const valueOf = (variable: string): string => secretIn(variable, `MCP server ${name}`);
    if ('url' in server) {
      headers[name] = Object.fromEntries(
        Object.entries(server.secret_headers).map(([header, variable]) => [header, valueOf(variable)]),
      );
    } else {
      for (const variable of server.secrets) serverSecrets[variable] = valueOf(variable);
    }
  }
  return {
    snapshot,
    secrets: { credential, headers },
    job: {
      agent,
      arm,
      prompt: task.prompt,
      limits: frozen.limits,
      view: viewOf(sandbox, home, programs),
      armFolder: arm.files && (await materialize(home, read, arm.files)),
      skillsFolder: arm.skills && (await materialize(home, read, arm.skills)),
      programsFolder: distPath('sandboxed'),
      trackedFile: task.rules.fail_first.length > 0 ? snapshot.trackedFile : null,
      serverSecrets,
      fingerprints: await fingerprintsOf([...watched, ...arm.fingerprint]),
    },
  };
}

interface Located {
  agent: Agent;
  credential: HeldSecrets['credential'];
  programs: string[];
  watched: string[];
}

async function agentOf(
  { read }: Site,
  frozen: Frozen,
  { engine, task, arm, moves: given }: Choice,
): Promise<Located> {
  const free = frozen.rehearsal || engine.kind === 'script';
  const moves =
    given ??
    (free
      ? movesOf(task, arm.name, task.solution === null ? null : await readBlob(read, task.solution))
      : null);
  const unmetered = { credential: null, programs: [], watched: [] };
  const override = arm.engines[engine.name];

  if (engine.kind === 'script') return { ...unmetered, agent: { ...engine, moves: moves! } };
  if (engine.kind === 'command') {
    // It may cost money, so in a rehearsal the script is played without it.
    if (moves) return { ...unmetered, agent: { kind: 'script', moves, warm: false, tokenizer: 'chars' } };
    const model = override?.model ?? engine.model;
    const env = {
      ...(model !== null && { STEELYARD_MODEL: model }),
      ...(override?.effort && { STEELYARD_EFFORT: override.effort }),
      STEELYARD_SETTINGS: JSON.stringify(override?.settings ?? {}),
      ...(engine.key_env !== null && { [engine.key_env]: secretIn(engine.key_env, `engine ${engine.name}`) }),
    };
    const price = (model !== null && frozen.prices[model]) || null;
    return {
      ...unmetered,
      watched: programFiles(engine, frozen),
      agent: { kind: 'command', run: engine.run, format: engine.format, env, price },
    };
  }

  const credential = moves ? null : readCredential(engine, frozen.limits.time_ms);
  const { command, mounts, version, fingerprint } = await locateCli(engine);
  const varied = {
    ...engine,
    model: override?.model ?? engine.model,
    effort: override?.effort ?? engine.effort,
    settings: merge(engine.settings, override?.settings ?? {}),
  };
  const cap = moves ? { usd: null, tokens: null } : frozen.per_attempt;
  const answerSchema = task.answer?.schema ?? null;
  const agent: Agent = {
    kind: 'metered',
    engine: varied,
    command,
    version,
    cap,
    prices: frozen.prices,
    answerSchema,
    moves,
  };
  return { agent, credential, programs: mounts, watched: fingerprint };
}

/** The program that `run` starts, and the script that it is given. Later words may be logs. */
function programFiles({ run }: CommandEngine, frozen: Frozen): string[] {
  const [program, script] = simpleCommands(run)[0] ?? [];
  const files = [program, /\.([cm]?[jt]s|py|sh|rb)$/.test(script ?? '') ? script : undefined];
  return files
    .filter(
      (file): file is string =>
        file !== undefined &&
        (isAbsolute(file) ? existsSync(file) : file === program && /^[\w.+-]+$/.test(file)),
    )
    .filter((file) => !frozen.sandbox.write.some((path) => isWithin(file, path)));
}

function secretIn(variable: string, user: string): string {
  const value = process.env[variable]?.trim();
  if (value) return value;
  throw new SetupError(
    `Expected ${variable} in the worker's environment, for ${user}, and it isn't set. ${KEY_ADVICE}`,
  );
}
