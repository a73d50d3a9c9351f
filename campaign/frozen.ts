/**
 * A campaign as the ledger stores it: defaults filled in, units in names, and every file replaced by the
 * digest of its bytes. This is a stored format: change it only with a migration.
 */
import type { Gates } from './gates.ts';
import type { Price } from './price.ts';
import type { Polling, Step } from './script.ts';

/** SHA-256 in hex. */
export type Digest = string;
export type Blobs = Map<Digest, Buffer>;

/** The digest of a blob that holds a JSON `FileEntry[]`, sorted by path. */
export type Files = Digest;
export type FileEntry = { path: string } & ({ digest: Digest; executable: boolean } | { link: string });

/** Stands for the folder of an arm's snapshotted files, in MCP commands, arguments and environments. */
export const ARM_ROOT = '{{arm}}';

export type MeteredKind = 'codex' | 'claude' | 'gemini';
export type Settings = Record<string, unknown>;

export interface Amount {
  usd: number | null;
  tokens: number | null;
}

export interface Corpus {
  /** A URL or an absolute path. */
  repo: string;
  sha: string;
  setup: string | null;
}

export interface MeteredEngine {
  kind: MeteredKind;
  /** Installed from npm into the cache. Without it or `bin`, the CLI on PATH. */
  version: string | null;
  bin: string | null;
  model: string;
  effort: string | null;
  settings: Settings;
  key_env: string;
  login: boolean;
  base_url: string;
}

export interface CommandEngine {
  kind: 'command';
  run: string;
  format: MeteredKind;
  /** Only for pricing. */
  model: string | null;
  /** Passed into the sandbox, since there is no meter to hold it. */
  key_env: string | null;
}

export interface ScriptEngine {
  kind: 'script';
  tokenizer: 'chars' | 'o200k_base';
  /** Play the script once unmeasured first, so that builds and servers are warm. */
  warm: boolean;
}

export type Engine = MeteredEngine | CommandEngine | ScriptEngine;

export type McpServer = { tools: string[] | null; schemas: 'deferred' | 'loaded' | null } & (
  | { command: string; args: string[]; env: Record<string, string>; secrets: string[] }
  /** `secret_headers` maps a header to the variable that holds its value. */
  | { url: string; headers: Record<string, string>; secret_headers: Record<string, string> }
);

export interface EngineOverride {
  model: string | null;
  effort: string | null;
  settings: Settings;
}

export interface Arm {
  name: string;
  instructions: string | null;
  /** The text of the arm's instruction files, for the profile's AGENTS.md, CLAUDE.md or GEMINI.md. */
  instruction_files: string | null;
  /** One folder a skill, each with its SKILL.md. */
  skills: Files | null;
  /** What its servers need, shown at ARM_ROOT. */
  files: Files | null;
  /** Absolute paths and PATH names that can't be copied, so are hashed around each try. */
  fingerprint: string[];
  env: Record<string, string>;
  mcp: Record<string, McpServer>;
  commands: { deny: string[]; log: string[] };
  /** `server.tool`, `server.*`, or the name of a command. */
  tools: { require: string[]; forbid: string[] };
  hosted_tools: string[];
  /** By engine name, with the arm-wide model, effort and settings already folded in. */
  engines: Record<string, EngineOverride>;
  polling: Polling | null;
}

export interface Verifier {
  files: Files | null;
  run: string;
  time_ms: number;
  junit: { report: string; tests: string[] } | null;
}

export interface AnswerCheck {
  equals: string | null;
  includes: string[];
  excludes: string[];
  /** A JSON Schema. The engine is asked for a structured answer too. */
  schema: Settings | null;
  /** Runs as a verifier does, with the answer on stdin. */
  script: Verifier | null;
}

export interface Rules {
  /** Commands or `server.tool` names, one of which must fail before the first edit. */
  fail_first: string[];
  no_tools: boolean;
  one_turn: boolean;
}

export interface Task {
  name: string;
  corpus: Corpus;
  prompt: string;
  overlay: Files | null;
  protect: string[];
  /** Where set, the only globs that a patch may touch. */
  allow: string[] | null;
  verify: Verifier | null;
  answer: AnswerCheck | null;
  rules: Rules;
  solution: Digest | null;
  /** By arm name; `default` serves the arms not named. */
  script: Record<string, Step[]>;
}

export interface Limits {
  time_ms: number;
  memory_bytes: number;
  cpus: number | null;
  processes: number;
  output_bytes: number;
  patch_bytes: number;
}

export interface Sandbox {
  kind: 'bubblewrap' | 'none';
  network: 'provider' | 'open';
  read: string[];
  write: string[];
  /** The campaign's own files, masked wherever a listed path or a toolchain would show them. */
  hide: string[];
}

export interface Frozen {
  /** As stored: a rehearsal's ends in `.rehearsal`. */
  name: string;
  rehearsal: boolean;
  /** Lists, in the file's order, which `jsonb` would not keep for keys. */
  engines: (Engine & { name: string })[];
  arms: Arm[];
  tasks: Task[];
  baseline: string;
  samples: number;
  concurrency: number;
  retries: number;
  /** Both null in a rehearsal or a scripted campaign. */
  budget: Amount;
  /** The cap of one try, set in each unit that the budget has. */
  per_attempt: Amount;
  prices: Record<string, Price>;
  limits: Limits;
  sandbox: Sandbox;
  stop_early: boolean;
  gates: Gates;
}

export function named<T extends { name: string }>(list: readonly T[], name: string): T {
  const found = list.find((item) => item.name === name);
  if (!found) throw new Error(`The campaign has nothing named ${name}`);
  return found;
}

export function isMetered<T extends Engine>(engine: T): engine is T & MeteredEngine {
  return engine.kind !== 'command' && engine.kind !== 'script';
}

export function isPaid(frozen: Pick<Frozen, 'rehearsal' | 'engines'>): boolean {
  return !frozen.rehearsal && frozen.engines.some((engine) => engine.kind !== 'script');
}
