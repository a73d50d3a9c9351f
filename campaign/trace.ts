import type { Failure, Issue, Limit } from './outcome.ts';
import type { Usage } from './usage.ts';

/** One finished thing that an agent did, the same for every engine. `ok` is null where no result arrived. */
export type Event =
  | { kind: 'message'; text: string }
  | { kind: 'command'; command: string; ok: boolean | null; output: string; output_bytes: number }
  | {
      kind: 'mcp';
      server: string;
      tool: string;
      args: unknown;
      ok: boolean | null;
      output: string;
      output_bytes: number;
    }
  /** One of the CLI's own tools: a read, an edit, a search for tools, a sub-agent. */
  | { kind: 'tool'; tool: string; args: unknown; ok: boolean | null; output: string; output_bytes: number };

/** How the stream says that the run ended. Exit codes are not evidence: see docs/engines.md. */
export type Ending =
  | { kind: 'finished' }
  | { kind: 'limit'; limit: Limit; detail: string }
  | { kind: 'failure'; failure: Failure; detail: string }
  /** No final event, or one that names no cause we know. */
  | { kind: 'broken'; detail: string };

/** What the `script` engine measures in place of usage. */
export interface Estimates {
  visible_bytes: number;
  tool_tokens: number;
  context_tokens: number;
}

/** A transcript, parsed. */
export interface Trace {
  events: Event[];
  ending: Ending;
  /** The final answer; JSON text where the task asked for a structured one. */
  answer: string | null;
  turns: number;
  /** The CLI's own totals. For an unmetered engine they are the only usage there is. */
  usage: Usage | null;
  /** The model that the stream says did the main work. */
  model: string | null;
  /** Built-in and MCP tools, where the stream lists them. */
  tools: string[] | null;
  estimates: Estimates | null;
  /** Malformed lines, servers that failed to start, denied tools, unmet script expectations. */
  issues: Issue[];
}

/** What was said, run or called. */
export function textOf(event: Event): string {
  if (event.kind === 'message') return event.text;
  if (event.kind === 'command') return event.command;
  return `${event.kind === 'mcp' ? `${event.server}.` : ''}${event.tool} ${JSON.stringify(event.args) ?? ''}`;
}
