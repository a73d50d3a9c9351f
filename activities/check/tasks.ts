import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../campaign/errors.ts';
import type { Frozen, Task } from '../../campaign/frozen.ts';
import type { Grade } from '../../db/verdicts.ts';
import { snapshotOf } from '../attempt/snapshot.ts';
import { readBlob } from '../host/files.ts';
import type { Site } from '../host/site.ts';
import { runShell, sandboxInForce } from '../sandbox/shell.ts';
import { answerProblems } from '../verify/answer.ts';
import { grade, pathIssues } from '../verify/grade.ts';
import { limitsOf } from '../verify/verifier.ts';
import { PatchError, patchPaths } from '../workspace/apply.ts';
import { leaseWorkspace } from '../workspace/slots.ts';

/** A verifier that is wrong half the time gets through both sides 1 time in 64. */
const REPEATS = 3;

/** A task must fail untouched and pass with its solution, every time. */
export async function checkTask(site: Site, frozen: Frozen, task: Task): Promise<string[]> {
  await snapshotOf(site, frozen, task);
  if (!task.verify && !task.answer) return [];

  const untouched = await repeat(() =>
    grade(site, { frozen, task, patch: Buffer.alloc(0), answer: 'I did nothing.' }, []),
  );
  const broken = untouched.flatMap(({ issues }) => issues).find(({ effect }) => effect === 'error');
  if (broken)
    return [`${broken.reason}. Its programs must be on PATH, in the corpus or among the held-out files.`];
  const problems = await leftovers(site, frozen, task);
  if (task.answer && (task.answer.equals !== null || task.answer.includes.length > 0)) {
    const ideal = task.answer.equals ?? task.answer.includes.join('\n');
    const [clash] = await answerProblems({ ...task.answer, schema: null }, ideal);
    if (clash) problems.push(`no answer can pass: with what it requires, ${clash}`);
  }
  const passes = untouched.filter(({ issues }) => issues.length === 0).length;
  if (passes > 0)
    problems.push(
      `it passes untouched${how(passes)}, so an agent that does nothing would solve it. Add a held-out test that fails.`,
    );
  if (task.solution === null) return problems;

  const patch = await readBlob(site.read, task.solution);
  try {
    const paths = await patchPaths(patch);
    const solved = await repeat(() =>
      grade(site, { frozen, task: { ...task, answer: null }, patch, answer: '' }, paths),
    );
    const failures = solved.filter(({ issues }) => issues.length > 0);
    if (failures[0])
      problems.push(`it fails with its solution${how(failures.length)}: ${describe(failures[0])}`);
  } catch (error) {
    if (!(error instanceof PatchError)) throw error;
    problems.push(`its solution isn't a patch: ${messageOf(error)}`);
  }
  return problems;
}

/** Agents run the tests too, and what that leaves behind becomes part of their patch. */
async function leftovers(site: Site, frozen: Frozen, task: Task): Promise<string[]> {
  const { verify } = task;
  if (!verify || (task.protect.length === 0 && !task.allow)) return [];
  const workspace = await leaseWorkspace(
    site.home,
    await snapshotOf(site, frozen, task),
    `check-${randomUUID()}`,
  );
  try {
    const { folder } = workspace;
    await runShell(site.home, {
      sandbox: await sandboxInForce(frozen),
      workspace: folder,
      command: verify.run,
      limits: limitsOf(frozen, verify),
    });
    const captured = await workspace.capture({
      maxBytes: frozen.limits.patch_bytes,
      redact: (bytes) => bytes,
    });
    const left =
      'paths' in captured
        ? captured.paths.filter((path) => path !== verify.junit?.report && existsSync(join(folder, path)))
        : [];
    return pathIssues(task, left).map(
      ({ reason }) =>
        `an agent that only runs the tests would fail, since ${reason}. Ignore those in a .gitignore, which an overlay can add.`,
    );
  } finally {
    await workspace.release();
  }
}

async function repeat(run: () => Promise<Grade>): Promise<Grade[]> {
  const grades = [];
  while (grades.length < REPEATS) grades.push(await run());
  return grades;
}

function how(count: number): string {
  return count === REPEATS ? '' : ` in ${count} of ${REPEATS} runs (it is flaky)`;
}

function describe({ issues, artifacts }: Grade): string {
  const log = artifacts['verifier.log']?.toString().trim().slice(-1000);
  return `${issues.map(({ reason }) => reason).join('; ')}${log ? `\n${log.replace(/^/gm, '    ')}` : ''}`;
}
