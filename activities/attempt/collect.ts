/** Reads what a finished runner left in its spool. */
import { existsSync, readFileSync } from 'node:fs';
import type { Observed } from '../../campaign/judge.ts';
import type { MeteredResponse } from '../../campaign/response.ts';
import type { RunResult } from '../../campaign/run.ts';
import type { Trace } from '../../campaign/trace.ts';
import { readScriptTrace } from '../engines/script/trace.ts';
import { readTrace } from '../engines/table.ts';
import { parseJson } from '../mcp/reports.ts';
import type { Job } from '../runner/job.ts';
import type { Spool } from '../runner/spool.ts';
import { addReports, emptyToolLog } from '../runner/tool-log.ts';
import { readTail } from '../sandbox/shell.ts';

export interface Collected extends Observed {
  trace: Trace & { measured_ms?: number };
  transcript: Buffer;
  stderr: Buffer;
}

const STDERR_BYTES = 2 ** 20;
const TAIL_BYTES = 600;

const readIfThere = (path: string): Buffer => (existsSync(path) ? readFileSync(path) : Buffer.alloc(0));

/** Null where a power cut tore the file. */
export function readJob(spool: Spool): Job | null {
  return (parseJson(readIfThere(spool.job).toString()) as Job | undefined) ?? null;
}

export async function collect(spool: Spool, job: Job): Promise<Collected> {
  const transcript = readIfThere(spool.stdout);
  const stderr = Buffer.concat([readTail(spool.stderr, STDERR_BYTES), readTail(spool.crash, STDERR_BYTES)]);
  return {
    transcript,
    stderr,
    stderrTail: `${stderr.length > TAIL_BYTES ? '…' : ''}${stderr.subarray(-TAIL_BYTES).toString().trim()}`,
    result: (parseJson(readIfThere(spool.result).toString()) as RunResult | undefined) ?? null,
    responses: job.agent.kind === 'metered' ? readResponses(spool) : null,
    tools: addReports(emptyToolLog(), readIfThere(spool.reports).toString()),
    trace: await traceOf(job, transcript),
  };
}

export async function traceOf({ agent, arm, prompt }: Job, transcript: Buffer): Promise<Collected['trace']> {
  if (agent.kind !== 'script')
    return readTrace(
      agent.kind === 'command' ? agent.format : agent.engine.kind,
      transcript,
      Object.keys(arm.mcp),
    );
  const instructions = [arm.instruction_files, arm.instructions].filter(Boolean).join('\n\n') || null;
  return readScriptTrace(transcript, {
    tokenizer: agent.tokenizer,
    prompt,
    instructions,
    polling: arm.polling,
  });
}

/** A response is written before it is forwarded and again when it ends. The last line stands. */
function readResponses(spool: Spool): MeteredResponse[] {
  const byNumber = new Map<number, MeteredResponse>();
  for (const line of readIfThere(spool.responses).toString().split('\n')) {
    const response = parseJson(line) as MeteredResponse | undefined;
    if (response) byNumber.set(response.number, response);
  }
  return [...byNumber.values()].sort((a, b) => a.number - b.number);
}
