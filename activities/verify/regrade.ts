/** Runs corrected checks on the stored patches. The earlier verdicts stay in the `verdicts` view. */
import pLimit from 'p-limit';
import { InputError, SetupError } from '../../campaign/errors.ts';
import type { Frozen } from '../../campaign/frozen.ts';
import { frozenOf, getCampaign, readBlobs, type Inputs } from '../../db/campaigns.ts';
import { gradedTries, storeGrading } from '../../db/gradings.ts';
import type { Ledger } from '../../db/ledger.ts';
import { isUnverified, readRecorded } from '../../db/verdicts.ts';
import { describeChanges } from '../freeze/changes.ts';
import { readerOf, type ReadBlobs } from '../host/files.ts';
import { gradeRecorded } from './grade.ts';

/** The stored campaign with the file's checks. What the agents saw can't be changed afterwards. */
export async function withNewChecks(
  stored: Frozen,
  { frozen: edited }: Inputs,
  read: ReadBlobs,
): Promise<Frozen> {
  const tasks = stored.tasks.map((task) => {
    const now = edited.tasks.find(({ name }) => name === task.name);
    if (!now)
      throw new InputError(
        `Expected the task ${task.name} in the campaign file, and it is gone. Put it back to regrade.`,
      );
    return {
      ...task,
      verify: now.verify,
      answer: now.answer,
      protect: now.protect,
      allow: now.allow,
      solution: now.solution,
    };
  });
  const regraded = {
    ...stored,
    tasks,
    sandbox: { ...stored.sandbox, hide: [...new Set([...stored.sandbox.hide, ...edited.sandbox.hide])] },
  };
  const seen = (frozen: Frozen): Frozen => ({
    ...stored,
    tasks: frozen.tasks.filter(({ name }) => tasks.some((task) => task.name === name)),
  });
  const others = await describeChanges(seen(regraded), seen(edited), read);
  if (others.length === 0) return regraded;
  throw new InputError(
    `regrade takes changes to verify, answer, protect, allow and solution only, and these differ too:\n  ${others.join('\n  ')}\n` +
      'Put them back, or run the campaign under a new name.',
  );
}

/** Says how many outcomes changed. Nothing is stored unless every try could be graded. */
export async function regrade(
  home: string,
  ledger: Ledger,
  name: string,
  inputs: Inputs,
): Promise<{ graded: number; changed: number }> {
  const campaign = await getCampaign(ledger, name);
  const read = readerOf(inputs.blobs, (digests) => readBlobs(ledger, digests));
  const frozen = await withNewChecks(await frozenOf(ledger, campaign), inputs, read);
  const limit = pLimit(campaign.concurrency);
  const grades = await Promise.all(
    (await gradedTries(ledger, campaign)).map((tryId) =>
      limit(async () => {
        const recorded = await readRecorded(ledger, tryId);
        const grade = await gradeRecorded({ home, read }, frozen, recorded);
        if (isUnverified(grade)) {
          limit.clearQueue();
          throw new SetupError(
            `Nothing was regraded: in task ${recorded.task}, ${grade.issues.at(-1)!.reason}`,
          );
        }
        return { recorded: { ...recorded, patch: null }, grade };
      }),
    ),
  );
  return {
    graded: grades.length,
    changed: await storeGrading(ledger, campaign, { ...inputs, frozen }, grades),
  };
}
