import type { Issue } from '../../../campaign/outcome.ts';
import type { Ending, Event, Trace } from '../../../campaign/trace.ts';
import { parseJson } from '../../mcp/reports.ts';
import { estimate, type EstimateInput } from './estimate.ts';
import { type PlayerRecord, recordSchema } from './records.ts';

/** Reads the player's transcript. `measured_ms` is the time inside steps: no start-up, warm-up or pauses. */
export async function readScriptTrace(
  transcript: Buffer,
  input: EstimateInput,
): Promise<Trace & { measured_ms: number }> {
  const records: PlayerRecord[] = [];
  const issues: Issue[] = [];
  for (const [index, line] of transcript.toString().split('\n').entries()) {
    const { data } = recordSchema.safeParse(parseJson(line));
    if (data) records.push(data);
    else if (line) issues.push({ stage: 'events', reason: `Line ${index + 1} is malformed`, effect: 'note' });
  }

  const steps = records.filter((record) => record.type === 'shell' || record.type === 'tool');
  for (const step of steps) {
    const name = step.type === 'shell' ? step.command.slice(0, 200) : `${step.server}.${step.tool}`;
    for (const unmet of step.unmet) {
      issues.push({ stage: 'script', reason: `${name}: ${unmet}`, effect: 'failed' });
    }
  }

  const ending = endingOf(records.at(-1));
  const servers = records.filter((record) => record.type === 'server');
  return {
    events: records.flatMap(eventsOf),
    ending,
    answer: records.findLast((record) => record.type === 'answer')?.text ?? null,
    turns: ending.kind === 'finished' ? 1 : 0,
    usage: null,
    model: null,
    tools: ['shell', ...servers.flatMap(({ server, tools }) => tools.map(({ name }) => `${server}.${name}`))],
    estimates: await estimate(records, input),
    issues,
    measured_ms: steps.reduce((sum, step) => sum + step.ms, 0),
  };
}

function endingOf(last: PlayerRecord | undefined): Ending {
  if (last?.type === 'finished') return { kind: 'finished' };
  if (last?.type === 'flooded') return { kind: 'limit', limit: 'output', detail: last.detail };
  return { kind: 'broken', detail: last?.type === 'broken' ? last.detail : 'The script was cut short' };
}

function eventsOf(record: PlayerRecord): Event[] {
  if (record.type === 'answer') return [{ kind: 'message', text: record.text }];
  if (record.type !== 'shell' && record.type !== 'tool') return [];
  const output = { output: record.output, output_bytes: Buffer.byteLength(record.output) };
  return record.type === 'shell'
    ? [{ kind: 'command', command: record.command, ok: record.exit === 0, ...output }]
    : [
        {
          kind: 'mcp',
          server: record.server,
          tool: record.tool,
          args: record.args,
          ok: record.ok,
          ...output,
        },
      ];
}
