/** What the three stream formats share. */
import type { Ending, Event, Trace } from '../../campaign/trace.ts';
import { USAGE_FIELDS, type Usage } from '../../campaign/usage.ts';
import { failureOf } from './failure.ts';
import { parseObject, type Json } from './json.ts';

export type CallEvent = Exclude<Event, { kind: 'message' }>;

export const NO_RESULT = { ok: null, output: '', output_bytes: 0 } as const;
export const UNFINISHED: Ending = { kind: 'broken', detail: 'The stream has no final event' };

const MAX_NOTES = 10;
const MAX_DETAIL_CHARS = 1000;

export function emptyTrace(): Trace {
  return {
    events: [],
    ending: UNFINISHED,
    answer: null,
    turns: 0,
    usage: null,
    model: null,
    tools: null,
    estimates: null,
    issues: [],
  };
}

/** The transcript's JSON objects. Any other line becomes a note in `trace`. */
export function* linesOf(transcript: Buffer, trace: Trace): Generator<Json> {
  const text = transcript.toString();
  let malformed = 0;
  for (let start = 0, number = 1; start < text.length; number++) {
    const newline = text.indexOf('\n', start);
    const end = newline < 0 ? text.length : newline;
    const line = text.slice(start, end).trim();
    start = end + 1;
    if (!line) continue;
    // A failed parse is slow, and a flood of plain text would be millions of them.
    const value = line.startsWith('{') && line.endsWith('}') ? parseObject(line) : null;
    if (value) yield value;
    else if (++malformed <= MAX_NOTES) note(trace, `Line ${number} of the stream is not a JSON object`);
  }
  if (malformed > MAX_NOTES) note(trace, `${malformed} lines of the stream in all are not JSON objects`);
}

export function note(trace: Trace, reason: string): void {
  if (trace.issues.length > 10 * MAX_NOTES) return;
  trace.issues.push({ stage: 'stream', reason: reason.slice(0, MAX_DETAIL_CHARS), effect: 'note' });
}

export function resultOf(ok: boolean | null, output: string): Pick<CallEvent, keyof typeof NO_RESULT> {
  return { ok, output, output_bytes: Buffer.byteLength(output) };
}

/** The ending that an error's words stand for. */
export function endingOf(message: string, status: number | null = null): Ending {
  const detail = message.slice(0, MAX_DETAIL_CHARS);
  const failure = failureOf(status, message);
  if (failure === 'context') return { kind: 'limit', limit: 'context', detail };
  return failure ? { kind: 'failure', failure, detail } : { kind: 'broken', detail };
}

/** The CLIs print zeros where the provider sent nothing. */
export function reported(usage: Usage): Usage | null {
  return USAGE_FIELDS.some((field) => usage[field]) ? usage : null;
}

/** Each CLI replaces different characters in MCP names, so names are compared without them. */
export function squash(name: string): string {
  return name.toLowerCase().replace(/[^a-z0-9]/g, '');
}

/** Splits `mcp<separator>server<separator>tool`. A name may itself hold the separator, so known servers decide. */
export function splitMcpName(
  name: string,
  separator: string,
  servers: string[],
): { server: string; tool: string } | null {
  if (!name.startsWith(`mcp${separator}`)) return null;
  const rest = name.slice(3 + separator.length);
  const blur = (text: string): string => text.replace(/\W/g, '_');
  const server =
    servers
      .filter((known) => blur(rest).startsWith(blur(known) + separator))
      .toSorted((a, b) => b.length - a.length)[0] ?? rest.split(separator, 1)[0]!;
  return { server, tool: rest.slice(server.length + separator.length) };
}
