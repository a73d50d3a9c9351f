/** The detached process that owns one try. It enforces the limits by itself and talks only to its spool. */
import { mkdirSync, readFileSync } from 'node:fs';
import { messageOf } from '../../campaign/errors.ts';
import type { RunResult } from '../../campaign/run.ts';
import { openBox } from '../sandbox/box.ts';
import { seenFrom } from '../sandbox/bubblewrap.ts';
import { supervise, type Exit } from '../sandbox/supervise.ts';
import { prepareInvocation } from './invocation.ts';
import { HELD_SECRETS_VARIABLE, type HeldSecrets, type Job } from './job.ts';
import { writeKit, type Places } from './kit.ts';
import { observe, type Observer } from './observer.ts';
import { isFullDisk, markStarted, spoolAt, type Spool } from './spool.ts';

/** A provider that refuses for this long has an outage, however patient the CLI is. */
const LONGEST_WAIT_MS = 15 * 60_000;
const DRAIN_MS = { scored: 15_000, unscored: 3000 };

async function main(spool: Spool): Promise<void> {
  markStarted(spool);
  const job = JSON.parse(readFileSync(spool.job, 'utf8')) as Job;
  for (const folder of [spool.profile, spool.tmp, spool.kit]) mkdirSync(folder);
  const observer = observe(job, spool);
  const startedAt = new Date().toISOString();
  const exit = await runAgent(job, spool, observer);
  const result: RunResult = {
    ...exit,
    started_at: startedAt,
    ended_at: new Date().toISOString(),
    first_edit_at_byte: observer.firstEditAtByte(),
  };
  await observer.finish(result);
}

async function runAgent(job: Job, spool: Spool, observer: Observer): Promise<Pick<RunResult, keyof Exit>> {
  const unlaunched = { exit_code: null, resources: null, survivors: 0 };
  let launched = false;
  try {
    const { agent, view, limits } = job;
    const needsGateway =
      agent.kind === 'metered' || Object.values(job.arm.mcp).some((server) => 'url' in server);
    const secrets = JSON.parse(process.env[HELD_SECRETS_VARIABLE]!) as HeldSecrets;
    const gateway = needsGateway
      ? await (await import('./gateway.ts')).openGateway(job, secrets, observer.hooks)
      : null;

    const { profile, tmp, kit } = spool;
    const folders: Places = {
      workspace: job.workspace,
      profile,
      tmp,
      kit,
      programs: job.programsFolder,
      arm: job.armFolder ?? undefined,
    };
    const seen = seenFrom(view, folders);
    const invocation = await prepareInvocation(
      job,
      spool,
      seen,
      writeKit(job, kit, seen, (name) => gateway!.relayUrl(name)),
      gateway,
    );
    const early = observer.stop();
    if (early) return { ...unlaunched, stop: early };

    const box = await openBox({
      ...invocation,
      id: job.id,
      view,
      folders,
      stdinFile: spool.prompt,
      logFile: spool.stderr,
      onStdout: observer.onStdout,
      cpus: job.cpus ?? undefined,
      port: gateway?.portInside,
    });
    if (box.listener) gateway?.listenOn(box.listener);
    const waitedMs = (): number => gateway?.waitedMs() ?? 0;
    launched = true;
    const exit = await supervise(box, {
      limits,
      waitedMs,
      outputBytes: observer.outputBytes,
      otherStop: () =>
        observer.stop() ??
        (waitedMs() > LONGEST_WAIT_MS ? { failure: 'outage', detail: 'it kept refusing' } : null),
      // Claude Code prints its totals on SIGINT only.
      gracefulSignal: agent.kind === 'command' && agent.format === 'claude' ? 'SIGINT' : 'SIGTERM',
    });
    await gateway?.drain(exit.stop && 'cause' in exit.stop ? DRAIN_MS.unscored : DRAIN_MS.scored);
    // The CLI may have quit on the meter's refusal before a sample saw the cause.
    return { ...exit, stop: exit.stop ?? observer.stopSoFar() };
  } catch (error) {
    if (launched) throw error;
    return {
      ...unlaunched,
      stop: isFullDisk(error) ? { cause: 'full_disk' } : { cause: 'setup', detail: messageOf(error) },
    };
  }
}

void main(spoolAt(process.argv[2]!)).then(() => process.exit());
