/** Runs a task's command on a clean tree with the patch, and the held-out files over that. */
import { existsSync, readFileSync, realpathSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { SetupError } from '../../campaign/errors.ts';
import type { Frozen, Task, Verifier } from '../../campaign/frozen.ts';
import type { Exit, Watch } from '../sandbox/supervise.ts';
import { snapshotOf } from '../attempt/snapshot.ts';
import { materialize, readBlob } from '../host/files.ts';
import { isWithin } from '../host/paths.ts';
import type { Site } from '../host/site.ts';
import { runShell, sandboxInForce } from '../sandbox/shell.ts';
import { applyPatch, layOver } from '../workspace/apply.ts';
import { withCleanTree } from '../workspace/slots.ts';

export interface Subject {
  frozen: Frozen;
  task: Task;
  patch: Buffer;
  answer: string;
}

export interface Verified extends Exit {
  log: Buffer;
  /** Empty where it passed. */
  problems: string[];
}

const REPORT_BYTES = 64 * 2 ** 20;

/** By everything that the answer depends on. */
const solutionTests = new Map<string, string[]>();

export async function runVerifier(site: Site, subject: Subject, verifier: Verifier): Promise<Verified> {
  const { report, ...run } = await runCommand(site, subject, verifier);
  const { stop, exit_code } = run;
  const failing = (problem: string): Verified => ({ ...run, problems: [problem] });
  if (stop)
    return failing(
      'limit' in stop ? `the verifier reached its ${stop.limit} limit` : 'the host ran short of memory',
    );
  if (exit_code !== 0) return failing(`the verifier exited with ${exit_code}`);
  if (!verifier.junit) return { ...run, problems: [] };
  if (report === null) return failing('the verifier wrote no JUnit report, or one over 64 MiB');
  const tests =
    verifier.junit.tests.length > 0
      ? verifier.junit.tests
      : await passedWithSolution(site, subject, verifier);
  return { ...run, problems: (await import('./junit.ts')).junitProblems(report, tests) };
}

/** Where no tests are named, the solution names them. A runner may report a file that quit early as a test that passed. */
async function passedWithSolution(site: Site, subject: Subject, verifier: Verifier): Promise<string[]> {
  const { corpus, overlay, solution } = subject.task;
  if (solution === null) return [];
  const key = JSON.stringify([corpus, overlay, solution, verifier]);
  if (!solutionTests.has(key)) {
    const { exit_code, report } = await runCommand(
      site,
      { ...subject, patch: await readBlob(site.read, solution) },
      verifier,
    );
    if (exit_code !== 0 || report === null)
      throw new SetupError("the task's solution didn't pass, so it can't say which tests must");
    solutionTests.set(key, (await import('./junit.ts')).passedTests(report));
  }
  return solutionTests.get(key)!;
}

async function runCommand(
  site: Site,
  { frozen, task, patch, answer }: Subject,
  verifier: Verifier,
): Promise<Exit & { log: Buffer; report: string | null }> {
  const { home } = site;
  const sandbox = await sandboxInForce(frozen);
  const heldOut = verifier.files && (await materialize(home, site.read, verifier.files));
  return withCleanTree(home, await snapshotOf(site, frozen, task), async (workspace) => {
    await applyPatch(workspace, patch);
    if (heldOut) await layOver(workspace, heldOut);
    const report = verifier.junit && join(workspace, verifier.junit.report);
    // The patch may have brought a report of its own.
    if (report && isInside(dirname(report), workspace)) rmSync(report, { force: true, recursive: true });
    const limits = limitsOf(frozen, verifier);
    const run = await runShell(home, { sandbox, workspace, command: verifier.run, stdin: answer, limits });
    const stats = report && isInside(report, workspace) ? statSync(report) : null;
    return {
      ...run,
      report: stats?.isFile() && stats.size <= REPORT_BYTES ? readFileSync(report!, 'utf8') : null,
    };
  });
}

/** A tight limit on the agent is part of the experiment, and must not fail a sound verifier. */
export function limitsOf({ limits }: Frozen, { time_ms }: Verifier): Watch['limits'] {
  return {
    time_ms,
    memory_bytes: Math.max(limits.memory_bytes, 4 * 2 ** 30),
    processes: Math.max(limits.processes, 512),
    output_bytes: Math.max(limits.output_bytes, 256 * 2 ** 20),
  };
}

/** Any part of the path may be the agent's link. Nothing of the agent's is alive to change it meanwhile. */
function isInside(path: string, workspace: string): boolean {
  return existsSync(path) && isWithin(realpathSync(path), realpathSync(workspace));
}

/** The shell's codes for a command that can't be found or run. */
export function didNotStart({ exit_code }: Exit): boolean {
  return exit_code === 126 || exit_code === 127;
}
