import { messageOf } from '../../campaign/errors.ts';
import type { Frozen, Task } from '../../campaign/frozen.ts';
import type { Grade } from '../../db/verdicts.ts';
import { snapshotOf } from '../attempt/snapshot.ts';
import { readBlob } from '../host/files.ts';
import type { Site } from '../host/site.ts';
import { grade } from '../verify/grade.ts';
import { PatchError, patchPaths } from '../workspace/apply.ts';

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
  const problems = [];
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
