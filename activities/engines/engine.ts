import type { MeteredKind, Settings } from '../../campaign/frozen.ts';
import type { Trace } from '../../campaign/trace.ts';
import type { Usage } from '../../campaign/usage.ts';
import type { Json } from './json.ts';

/** The CLI's own retries of one request: enough to pass a brief 429, few enough to end an outage in seconds. */
export const RETRIES = 4;

/** What one launch of a CLI is given. Paths are as the agent sees them. */
export interface LaunchInput {
  model: string;
  effort: string | null;
  settings: Settings;
  instructions: string | null;
  instructionFiles: string | null;
  /** Every server is a stdio command: the tap, which relays HTTP and applies the tool subset. */
  mcp: Record<string, { command: string; args: string[]; schemas: 'deferred' | 'loaded' | null }>;
  hostedTools: string[];
  answerSchema: Settings | null;
  login: boolean;
  /** The meter's origin, and the token that it accepts in place of the real key. */
  meter: { url: string; token: string };
  /** Also HOME. */
  profile: string;
  workspace: string;
  /** The time limit, so that no time-out of the CLI's own comes first. */
  timeMs: number;
}

export interface Launch {
  args: string[];
  env: Record<string, string>;
  /** By path below the profile. */
  files: Record<string, string>;
}

/** What a response has said so far. */
export interface Reading {
  model: string | null;
  /** Output stays unknown until the provider's last word on it. */
  usage: Usage;
  /** The part of the cache writes that is kept for an hour, at a higher price. */
  hourWrites: number;
  /** Something was generated or billed. */
  begun: boolean;
  finished: boolean;
  /** An error sent inside a 200. */
  error: Json | null;
}

/** A provider's HTTP API, as far as the meter must understand it. */
export interface Wire {
  keyHeaders(key: string, login: boolean): Record<string, string>;
  /** A `free` call uses no tokens, and isn't recorded. Any other path is refused. */
  route(path: string): 'inference' | 'free' | null;
  modelOf(path: string, request: Json): string | null;
  /** What the request asks the provider to run or fetch: `web_search`, `web_fetch`, or the provider's name. */
  hostedTools(path: string, request: Json): string[];
  /** Takes one event of a stream, or the whole of a plain response. */
  read(reading: Reading, payload: Json): void;
  /** The status on which the CLI gives up without retrying. */
  finalStatus: number;
  errorBody(status: number, message: string): Json;
}

/** A tool call, in the CLI's own terms. */
export interface Call {
  name: string;
  input: unknown;
  namespace?: string;
}

export interface Reply {
  says: { text: string } | { call: Call; id: string };
  model: string;
  /** Null leaves it out. */
  usage: Record<keyof Usage, number> | null;
}

/** How a model would drive the CLI. It keeps no state: each request shows what is on offer. */
export interface Dialect {
  /** What the model reads, in the order that a provider caches it. */
  parts(request: Json): unknown[];
  /** False for compaction, routing and the CLI's other side calls. */
  isTurn(path: string, request: Json): boolean;
  shell(request: Json, command: string): Call | null;
  /** Null until the tool's schema has been shown. */
  mcp(request: Json, server: string, tool: string, args: Json): Call | null;
  discover(request: Json, server: string, tool: string): Call | null;
  /** Where the last call came back before its command had ended. */
  poll(request: Json): Call | null;
  /** Where a structured answer is a tool call. */
  answer(request: Json, text: string): Call | null;
  /** The events of a stream, and the same reply as one plain response. */
  encode(reply: Reply): { events: Json[]; whole: Json };
  isStreamed(path: string, request: Json): boolean;
}

/** Everything that is particular to one agent CLI. The prompt always goes to stdin. */
export interface Cli {
  kind: MeteredKind;
  npmPackage: string;
  /** The version that the tests run. */
  pinned: string;
  bin: string;
  /** Where the package for this platform may hold the real program, which saves running npm's launcher. */
  natives: string[];
  /** For a CLI that is a Node program. */
  nodeFlags?: string[];
  /** Where the CLI finds skills, below the profile. */
  skillsFolder: string;
  /** What it prints to stderr, where its stream doesn't show that a server failed to start. */
  deadServerSign?: string;
  launch(input: LaunchInput): Launch;
  read(transcript: Buffer, servers: string[]): Trace;
  wire: Wire;
  dialect: Dialect;
}
