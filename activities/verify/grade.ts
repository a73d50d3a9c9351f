/** The checks on what an agent left: its patch and its answer. They are free, so they can be run again. */
import picomatch from 'picomatch';
import { messageOf, SetupError } from '../../campaign/errors.ts';
import { named, type Frozen, type Task, type Verifier } from '../../campaign/frozen.ts';
import { REDACTED } from '../../campaign/judge.ts';
import { outcomeOf, type Issue } from '../../campaign/outcome.ts';
import { expectsAnything } from '../../campaign/script.ts';
import { isUnverified, type Grade, type Recorded } from '../../db/verdicts.ts';
import { readBlob } from '../host/files.ts';
import type { Site } from '../host/site.ts';
import { assertFree } from '../runner/spool.ts';
import { PatchError } from '../workspace/apply.ts';
import { answerProblems } from './answer.ts';
import { didNotStart, runVerifier, type Subject } from './verifier.ts';

const VERIFIER_TRIES = 3;
const PATHS_NAMED = 5;

/** A try with no fair go, or no patch, has nothing to grade. */
export async function gradeRecorded(site: Site, frozen: Frozen, recorded: Recorded): Promise<Grade> {
  const { patch, paths, answer } = recorded;
  if (patch === null || ['error', 'pending'].includes(outcomeOf(recorded.issues, false))) {
    return { assessed: false, issues: [], receipts: {}, artifacts: {} };
  }
  const subject = { frozen, task: named(frozen.tasks, recorded.task), patch, answer: answer ?? '' };
  const isScripted = named(frozen.engines, recorded.engine).kind === 'script';
  for (let tries = 1; ; tries++) {
    const result = await grade(site, subject, paths);
    if (isUnverified(result) && tries < VERIFIER_TRIES) continue;
    const checksFailed = result.issues.some(({ stage, effect }) => effect === 'failed' && stage !== 'paths');
    if (checksFailed && recorded.issues.some(({ stage }) => stage === REDACTED.stage)) {
      result.issues.push({
        ...REDACTED,
        effect: 'invalid',
        reason: `${REDACTED.reason}, which may be why it failed`,
      });
    }
    return {
      ...result,
      assessed: result.assessed || (isScripted && expectsAnything(subject.task, recorded.arm)),
    };
  }
}

export async function grade(site: Site, subject: Subject, paths: string[]): Promise<Grade> {
  const { verify, answer } = subject.task;
  const result: Grade = {
    assessed: verify !== null || answer !== null,
    issues: pathIssues(subject.task, paths),
    receipts: {},
    artifacts: {},
  };
  if (answer)
    result.issues.push(
      ...(await answerProblems(answer, subject.answer)).map((reason) => failure('answer', reason)),
    );
  if (answer?.script) await addVerifier(site, subject, answer.script, 'answer', result);
  // The answer is for the answer's script. A test that reads its input must find none.
  if (verify) await addVerifier(site, { ...subject, answer: '' }, verify, 'verifier', result);
  return result;
}

async function addVerifier(
  site: Site,
  subject: Subject,
  verifier: Verifier,
  stage: string,
  result: Grade,
): Promise<void> {
  const error = (reason: string): void => void result.issues.push({ stage, reason, effect: 'error' });
  try {
    const { log, problems, ...exit } = await runVerifier(site, subject, verifier);
    result.receipts[stage] = { command: verifier.run, ...exit };
    result.artifacts[`${stage}.log`] = log;
    if (problems.length > 0) assertFree(site.home, 2 ** 20);
    if (exit.stop && !('limit' in exit.stop)) return error(problems.join());
    if (didNotStart(exit) && (await failsToStartRegardless(site, subject, verifier))) {
      return error(`the verifier can't start: ${log.toString().trim().slice(-300)}`);
    }
    result.issues.push(...problems.map((reason) => failure(stage, reason)));
  } catch (cause) {
    if (!(cause instanceof SetupError || cause instanceof PatchError)) throw cause;
    error(messageOf(cause));
  }
}

/** A patch can cause "not found" too, by deleting a script. Only a run without that patch tells which it is. */
async function failsToStartRegardless(site: Site, subject: Subject, verifier: Verifier): Promise<boolean> {
  const { solution } = subject.task;
  const patch = solution === null ? Buffer.alloc(0) : await readBlob(site.read, solution);
  return patch.equals(subject.patch) || didNotStart(await runVerifier(site, { ...subject, patch }, verifier));
}

export function pathIssues({ protect, allow }: Task, paths: string[]): Issue[] {
  const issue = (what: string, found: string[]): Issue[] => {
    const more = found.length > PATHS_NAMED ? ` and ${found.length - PATHS_NAMED} more` : '';
    return found.length === 0
      ? []
      : [failure('paths', `the patch changes ${what}: ${found.slice(0, PATHS_NAMED).join(', ')}${more}`)];
  };
  const isAllowed = allow ? matcher(allow) : () => true;
  return [
    ...issue('protected paths', paths.filter(matcher(protect))),
    ...issue(
      'paths that are not allowed',
      paths.filter((path) => !isAllowed(path)),
    ),
  ];
}

/** A folder's name covers what is in it, and `!glob` makes an exception. A line break is a letter like any other. */
function matcher(globs: string[]): (path: string) => boolean {
  const anyOf = (list: string[]): ((path: string) => boolean) =>
    picomatch(
      list.flatMap((glob) => [glob, `${glob}/**`]),
      { dot: true, flags: 's' },
    );
  const matches = anyOf(globs.filter((glob) => !glob.startsWith('!')));
  const excepted = anyOf(globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1)));
  return (path) => matches(path) && !excepted(path);
}

function failure(stage: string, reason: string): Issue {
  return { stage, reason, effect: 'failed' };
}
