/** Whether a try had a fair go, and whether its measurement can be trusted. */
import { FULL_DISK, KEY_ADVICE } from './errors.ts';
import type { Failure, Issue, Limit } from './outcome.ts';
import type { MeteredResponse } from './response.ts';
import type { RunResult, Stop, ToolLog } from './run.ts';
import type { Trace } from './trace.ts';
import { totalTokens } from './usage.ts';

export interface Observed {
  /** Null where the runner was killed or its host rebooted. */
  result: RunResult | null;
  /** Null for an unmetered engine. */
  responses: MeteredResponse[] | null;
  trace: Trace;
  tools: ToolLog;
  stderrTail: string;
}

/** What one try means for the rest of the campaign. */
export type Consequence =
  { state: 'halted' | 'paused'; reason: string } | { backOffMs: number | null; reason: string };

export interface Finding {
  issue: Issue;
  limit?: Limit;
  consequence?: Consequence;
}

const FAILURES: Record<Exclude<Failure, 'context'>, string> = {
  rate_limit: 'the provider limited the rate',
  outage: 'the provider was unavailable',
  auth: 'the provider refused the key',
  quota: "the account's quota is exhausted",
  request: 'the provider refused the request',
};
const NOT_STARTED = [126, 127];
const WHERE_IT_RUNS =
  '`run` starts in the workspace, and sees your files only under `sandbox.read`. A corrected file needs a new --name.';
const NO_SCRIPT = /cannot open .*No such file|can't open file|Cannot find module/;

/** The one reason that the run ended badly, if it did. */
export function endingOf(observed: Observed): Finding | null {
  const { result, responses, trace, tools } = observed;
  if (!result) return error('runner', 'the runner was killed, or its host rebooted');
  if (result.stop && !('limit' in result.stop)) return stopped(result.stop, observed);
  const [dead] = tools.failures;
  if (dead)
    return stopped({ cause: 'server', detail: `MCP server ${dead.server}: ${dead.reason}` }, observed);

  // A CLI may call a run that the provider cut short a success, so the meter's word comes first.
  const last = responses?.at(-1);
  const unanswered = last?.state === 'refused' ? trace.ending.kind !== 'finished' : !result.stop;
  if (last?.failure && unanswered && (!result.stop || result.stop.limit === 'time')) {
    return failed(last.failure, last.detail ?? `status ${last.status}`, observed);
  }
  if (result.stop) return limited(result.stop.limit);

  const { ending } = trace;
  if (ending.kind === 'limit') return limited(ending.limit, ending.detail);
  if (ending.kind === 'failure') return failed(ending.failure, ending.detail, observed);
  const unfound =
    NOT_STARTED.includes(result.exit_code ?? 0) ||
    (trace.events.length === 0 && NO_SCRIPT.test(observed.stderrTail));
  const neverBegan = responses ? responses.length === 0 : unfound;
  if (ending.kind === 'finished' && !(responses && neverBegan)) return null;
  const detail = [
    ending.kind === 'broken' && ending.detail,
    `exit code ${result.exit_code}`,
    observed.stderrTail,
  ];
  const reason = `the agent ${neverBegan ? "didn't start" : 'broke off'}: ${detail.filter(Boolean).join('; ')}`;
  return neverBegan
    ? halting('agent', responses ? reason : `${reason}\n${WHERE_IT_RUNS}`)
    : error('agent', reason);
}

function stopped(stop: Exclude<Stop, { limit: Limit }>, observed: Observed): Finding {
  if ('failure' in stop) return failed(stop.failure, stop.detail, observed);
  switch (stop.cause) {
    case 'cancelled':
      return { issue: { stage: 'agent', reason: 'cancelled', effect: 'pending' } };
    case 'host_memory':
      return { issue: { stage: 'resources', reason: 'the host ran short of memory', effect: 'invalid' } };
    case 'full_disk': {
      const reason = FULL_DISK;
      return { ...error('resources', reason), consequence: { state: 'paused', reason } };
    }
    case 'server':
      return error('mcp', stop.detail);
    case 'setup':
      return halting('setup', stop.detail);
  }
}

function failed(failure: Failure, detail: string, { responses }: Observed): Finding {
  if (failure === 'context') return limited('context', detail);
  const reason = `${FAILURES[failure]}: ${detail}${failure === 'auth' ? `\n${KEY_ADVICE}` : ''}`;
  if (failure === 'rate_limit' || failure === 'outage') {
    const backOffMs = responses?.findLast((response) => response.failure)?.retry_after_ms ?? null;
    return { ...error('provider', reason), consequence: { backOffMs, reason } };
  }
  // A bad model name or setting spoils the very first request, and would spoil every attempt.
  const particular =
    failure === 'request' && (!responses || responses.some(({ state }) => state === 'complete'));
  return particular ? error('provider', reason) : halting('provider', reason);
}

export function limited(limit: Limit, detail?: string): Finding {
  const reason = `reached its ${limit === 'tokens' ? 'cap in tokens or dollars' : `${limit} limit`}${detail ? `: ${detail}` : ''}`;
  return { limit, issue: { stage: 'limit', reason, effect: 'failed' } };
}

function error(stage: string, reason: string): Finding {
  return { issue: { stage, reason, effect: 'error' } };
}

function halting(stage: string, reason: string): Finding {
  return { ...error(stage, reason), consequence: { state: 'halted', reason } };
}

/** Doubts about the count. An unmetered agent that was stopped has had no chance to print one. */
export function usageIssues({ responses, trace }: Observed, endedEarly: boolean): Issue[] {
  const issue = (effect: Issue['effect'], reason: string): Issue[] => [{ stage: 'usage', reason, effect }];
  if (!responses) {
    const known = trace.estimates || (trace.usage && totalTokens(trace.usage) !== null);
    return known ? [] : issue(endedEarly ? 'note' : 'invalid', 'the stream reports no usage');
  }
  return responses.flatMap((response) => {
    if (response.state === 'cut')
      return issue('note', `response ${response.number} was cut; it counts as spend only`);
    if (response.state === 'refused' || totalTokens(response) !== null) return [];
    return issue('invalid', `response ${response.number} was completed without usage`);
  });
}

/** The model that did the main work. Sub-agents and routers may rightly use others. */
export function answeringModel(
  responses: MeteredResponse[],
  asked: string,
): { model: string | null; issues: Issue[] } {
  const complete = responses.filter((response) => response.state === 'complete');
  const main = complete.find((response) => response.requested_model?.includes(asked)) ?? complete.at(-1);
  const thread = complete.filter((response) => response.requested_model === main?.requested_model);
  const models = [...new Set(thread.flatMap((response) => response.model ?? response.requested_model ?? []))];
  const [model = null] = models;
  const issues: Issue[] = [];
  if (models.length > 1) {
    issues.push({
      stage: 'model',
      reason: `the model changed during the try: ${models.join(', then ')}`,
      effect: 'invalid',
    });
  } else if (model !== null && !model.includes(asked)) {
    issues.push({ stage: 'model', reason: `${model} answered in place of ${asked}`, effect: 'note' });
  }
  return { model, issues };
}

/** What is graded is then not quite what the agent wrote. */
export const REDACTED: Issue = {
  stage: 'secrets',
  reason: 'a secret was redacted from the patch or the answer',
  effect: 'note',
};
