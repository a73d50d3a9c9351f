/** Turns a finished try into what the ledger keeps. Every check runs, whatever the others found. */
import { existsSync } from 'node:fs';
import { auditRules, auditTools } from '../../campaign/audit.ts';
import { activityOf, spendOf } from '../../campaign/figures.ts';
import type { Frozen } from '../../campaign/frozen.ts';
import {
  answeringModel,
  endingOf,
  limited,
  REDACTED,
  usageIssues,
  type Finding,
} from '../../campaign/judge.ts';
import type { Issue } from '../../campaign/outcome.ts';
import type { TryRecord } from '../../db/tries.ts';
import { CLIS } from '../engines/table.ts';
import { digestOf } from '../host/files.ts';
import type { Job } from '../runner/job.ts';
import type { Spool } from '../runner/spool.ts';
import { endFamily } from '../sandbox/family.ts';
import { removeTree } from '../workspace/remove.ts';
import type { Workspace } from '../workspace/slots.ts';
import { collect, traceOf, type Collected } from './collect.ts';
import { drifted, fingerprintsOf } from './fingerprint.ts';
import type { Choice } from './prepare.ts';
import { redactor } from './redact.ts';

export interface Finished {
  frozen: Frozen;
  choice: Choice;
  job: Job;
  spool: Spool;
  /** Null where someone has deleted it. */
  workspace: Workspace | null;
}

export async function recordOf({ frozen, choice, job, spool, workspace }: Finished): Promise<TryRecord> {
  const { agent } = job;
  const observed = await collect(spool, job);
  const { result, responses, trace, tools } = observed;
  const redact = redactor(secretsOf(job, choice));

  // Nothing that the agent started may be alive when the patch is taken.
  const survivors = result?.survivors === 0 ? 0 : await endFamily(job.id);
  let altered = redact.value(trace.answer) !== trace.answer;
  const captured = await workspace?.capture({
    maxBytes: job.limits.patch_bytes,
    redact(bytes) {
      const clean = redact.bytes(bytes);
      altered ||= clean !== bytes;
      return clean;
    },
  });
  const patch = captured && 'patch' in captured ? captured : null;
  await Promise.all([spool.profile, spool.tmp, spool.kit].map(removeTree));
  const cleanup = { profile_removed: !existsSync(spool.profile) && !existsSync(spool.tmp), survivors };
  const changed = drifted(job.fingerprints, await fingerprintsOf(Object.keys(job.fingerprints)));

  const ending = endingOf(observed);
  const answered =
    agent.kind === 'metered'
      ? answeringModel(responses!, agent.engine.model)
      : { model: trace.model, issues: [] };
  const findings: Finding[] = [
    ...(ending ? [ending] : []),
    ...(captured && !patch ? [limited('patch')] : []),
    ...(captured
      ? []
      : [{ issue: { stage: 'patch', reason: 'the workspace is gone', effect: 'error' as const } }]),
    ...(changed.length > 0 ? [drift(changed)] : []),
    ...(cleanup.profile_removed && survivors === 0 ? [] : [UNCLEAN]),
    ...[
      ...trace.issues,
      ...(altered ? [REDACTED] : []),
      ...usageIssues(observed, ending !== null),
      ...answered.issues,
      ...unmeteredServerIssues(job, observed),
      ...auditTools(job.arm, trace.events, tools),
      ...auditRules(choice.task.rules, job.arm.commands.deny, trace, await eventsBeforeEdit(job, observed)),
    ].map((issue) => ({ issue })),
  ];

  const { artifacts, ...text }: TryRecord = {
    columns: {
      ...spendOf(observed, frozen.per_attempt, agent.kind === 'command' ? agent.price : null),
      ...activityOf(trace.events),
      ...trace.estimates,
      stopped_by: findings.find((finding) => finding.limit)?.limit ?? null,
      model: answered.model,
      cli_version: agent.kind === 'metered' ? agent.version : null,
      fingerprint: digestOf(JSON.stringify([choice.engine, job.arm, Object.values(job.fingerprints)])),
      changed_paths: patch?.paths.length ?? null,
      patch_bytes: patch?.patch.length ?? null,
      agent_ms: trace.measured_ms ?? result?.resources?.own_ms ?? null,
      cpu_ms: result?.resources?.cpu_ms ?? null,
      peak_memory_bytes: result?.resources?.peak_memory_bytes ?? null,
      answer: trace.answer,
      started_at: result?.started_at ?? null,
      ended_at: result?.ended_at ?? null,
    },
    responses: responses ?? [],
    issues: findings.map(({ issue }) => issue),
    // A halt outranks a back-off.
    consequence:
      findings
        .flatMap(({ consequence }) => consequence ?? [])
        .sort((a, b) => Number('state' in b) - Number('state' in a))[0] ?? null,
    receipts: {
      inputs: {
        sha: choice.task.corpus.sha,
        prompt_sha256: digestOf(job.prompt),
        fingerprints: job.fingerprints,
        sandbox: job.view.kind,
        network: job.view.kind === 'none' || job.view.openNetwork ? 'open' : 'provider',
        tools: trace.tools,
      },
      usage: { source: responses ? 'meter' : trace.estimates ? 'estimate' : 'stream', cli: trace.usage },
      resources: {
        ...result?.resources,
        limits: job.limits,
        exit_code: result?.exit_code ?? null,
        stop: result?.stop ?? null,
      },
      cleanup,
      ...(patch && {
        patch: { sha256: digestOf(patch.patch), bytes: patch.patch.length, paths: patch.paths },
      }),
      ...(Object.keys(tools.catalogs).length > 0 && { catalog: tools.catalogs }),
      ...(tools.calls.length + tools.commands.length > 0 && {
        tools: { calls: tools.calls, commands: tools.commands },
      }),
    },
    artifacts: {
      transcript: redact.bytes(observed.transcript),
      events: Buffer.from(JSON.stringify(redact.value(trace.events))),
      ...(patch && { patch: redact.bytes(patch.patch) }),
      ...(observed.stderr.length > 0 && { stderr: redact.bytes(observed.stderr) }),
    },
  };
  return { ...redact.value(text), artifacts };
}

const UNCLEAN: Finding = {
  issue: { stage: 'cleanup', reason: 'a process or the profile outlived the try', effect: 'invalid' },
};

export function driftReason(subjects: string[]): string {
  return `${subjects.join(', ')} changed after the campaign started; put it back and resume, or start again under a new name`;
}

function drift(subjects: string[]): Finding {
  const reason = driftReason(subjects);
  return {
    issue: { stage: 'fingerprint', reason, effect: 'invalid' },
    consequence: { state: 'halted', reason },
  };
}

/** With no meter to hold it back, a `command` engine can go on without a server. */
function unmeteredServerIssues({ agent, arm }: Job, { stderr, tools }: Collected): Issue[] {
  if (agent.kind !== 'command') return [];
  const sign = CLIS[agent.format].deadServerSign;
  if (sign && stderr.includes(sign))
    return [{ stage: 'mcp', reason: `the CLI said: ${sign}`, effect: 'error' }];
  return Object.keys(arm.mcp)
    .filter((server) => !(server in tools.catalogs))
    .map((server) => ({
      stage: 'mcp',
      reason: `the agent didn't start ${server} from STEELYARD_MCP_CONFIG`,
      effect: 'note',
    }));
}

async function eventsBeforeEdit(
  job: Job,
  { result, transcript, trace }: Collected,
): Promise<Collected['trace']['events']> {
  const byte = result?.first_edit_at_byte ?? null;
  return byte === null ? trace.events : (await traceOf(job, transcript.subarray(0, byte))).events;
}

/** What was in the sandbox, and what a listed path, `sandbox: none` or a server's reply could have let in. */
function secretsOf({ agent, serverSecrets, arm }: Job, { engine }: Choice): string[] {
  const variables = [
    ...('key_env' in engine && engine.key_env ? [engine.key_env] : []),
    ...Object.values(arm.mcp).flatMap((server) =>
      'url' in server ? Object.values(server.secret_headers) : [],
    ),
  ];
  const held = variables.flatMap((variable) => process.env[variable]?.trim().split(/\s+/).at(-1) ?? []);
  return [
    ...held,
    ...Object.values(serverSecrets),
    ...(agent.kind === 'command' ? variables.flatMap((variable) => agent.env[variable] ?? []) : []),
  ];
}
