/** What the workflow can ask of a host. Every one is safe to repeat, and to run twice at once. */
import { setTimeout as sleep } from 'node:timers/promises';
import { ApplicationFailure, Context } from '@temporalio/activity';
import type { Action, OpenBlock } from '../campaign/control.ts';
import { FULL_DISK, InputError, messageOf, SetupError } from '../campaign/errors.ts';
import { isPaid } from '../campaign/frozen.ts';
import type { Progress } from '../campaign/progress.ts';
import { getCampaign } from '../db/campaigns.ts';
import type { BlockRef } from '../db/claims.ts';
import * as controls from '../db/control.ts';
import { dispatch, type Dispatched } from '../db/dispatch.ts';
import { progressOf } from '../db/progress.ts';
import { suspend } from '../db/verdicts.ts';
import { runAttempt } from './attempt/attempt.ts';
import { LoginExpiring } from './engines/credentials.ts';
import { readerOf } from './host/files.ts';
import type { Host } from './host/site.ts';
import { isFullDisk } from './runner/spool.ts';

export interface Activities {
  /** Gives the campaign's name. */
  open(input: unknown): Promise<string>;
  control(name: string, action: Action, options: unknown): Promise<Progress>;
  dispatch(name: string): Promise<Dispatched>;
  /** Runs the block's next attempt. Gives the blocks to go on with: the same one, or those opened in its place. */
  attempt(ref: BlockRef): Promise<OpenBlock[]>;
}

const HEARTBEAT_MS = 1500;
const UNEXPLAINED_FAILURES = 4;

export function createActivities(host: Host): { activities: Activities; isBusy(ref: BlockRef): boolean } {
  const { ledger } = host;
  // Temporal may give up on an activity that is still at work here. Its retry joins that work.
  const underWay = new Map<string, Promise<unknown>>();
  const joined = <T>(key: string, work: () => Promise<T>): Promise<T> => {
    if (!underWay.has(key))
      underWay.set(
        key,
        work().finally(() => underWay.delete(key)),
      );
    return beating(underWay.get(key) as Promise<T>);
  };

  const activities: Activities = {
    open: (input) => joined(`open ${JSON.stringify(input)}`, () => open(host, input)),
    control: (name, action, options) => beating(control(host, name, action, options)),
    dispatch: (name) => beating(dispatch(ledger, name, host.id)),
    attempt: (ref) => joined(`attempt ${ref.block}`, () => attemptOrSuspend(host, ref)),
  };
  return { activities, isBusy: (ref) => underWay.has(`attempt ${ref.block}`) };
}

/** Cancelling the activity leaves the work alone: a worker that shuts down cancels them all. */
async function beating<T>(work: Promise<T>): Promise<T> {
  const context = Context.current();
  const timer = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
  try {
    return await Promise.race([work, context.cancelled]);
  } catch (error) {
    if (error instanceof InputError || error instanceof SetupError)
      throw ApplicationFailure.nonRetryable(error.message, error.name);
    throw error;
  } finally {
    clearInterval(timer);
  }
}

/** Repeats the stage that broke, for nothing. What won't pass stops the campaign with its cause, and loses no try. */
async function attemptOrSuspend(host: Host, ref: BlockRef): Promise<OpenBlock[]> {
  for (let failures = 1; ; failures++) {
    try {
      return await runAttempt(host, ref);
    } catch (error) {
      // While the ledger is away this throws, and Temporal retries without limit.
      await host.ledger.query('select');
      const passing = isFullDisk(error) || error instanceof LoginExpiring;
      const explained = passing || error instanceof SetupError || error instanceof InputError;
      if (explained || failures === UNEXPLAINED_FAILURES) {
        const reason = isFullDisk(error) ? FULL_DISK : messageOf(error);
        await suspend(host.ledger, ref, passing ? 'paused' : 'halted', reason);
        return [];
      }
      console.error(`Block ${ref.block} of ${ref.campaign} will be repeated:`, error);
      await sleep(250 * failures);
    }
  }
}

async function open(host: Host, input: unknown): Promise<string> {
  const { byFileSchema, byNameSchema, parseRequest } = await import('./requests.ts');
  const example = '{"file": "/abs/path/campaign.yaml", "rehearse": true} or {"name": "trim"}';
  if (!Object.hasOwn(Object(input), 'file')) {
    const { name, ...options } = parseRequest(byNameSchema, input, example);
    await controls.resume(host.ledger, name, options);
    return name;
  }

  const { file, ...selection } = parseRequest(byFileSchema, input, example);
  const [{ assertTrusted, findSame, start }, { freeze }, { check, describeProblems }] = await Promise.all([
    import('./start.ts'),
    import('./freeze/freeze.ts'),
    import('./check/check.ts'),
  ]);
  await assertTrusted(host.home, host.ledger, file);
  const inputs = await freeze(file, selection);
  await assertTrusted(host.home, host.ledger, file, inputs.frozen.sandbox.write);
  if (!(await findSame(host.ledger, inputs)) && isPaid(inputs.frozen)) {
    const problems = describeProblems(
      await check({ home: host.home, read: readerOf(inputs.blobs) }, inputs.frozen),
    );
    if (problems.length > 0)
      throw new InputError(`The check failed, so nothing was spent:\n${problems.join('\n')}`);
  }
  await start(host.ledger, inputs);
  return inputs.frozen.name;
}

async function control({ ledger }: Host, name: string, action: Action, options: unknown): Promise<Progress> {
  const { changesSchema, resumeSchema, parseRequest } = await import('./requests.ts');
  const example = '{"budget": {"usd": 60}, "concurrency": 4}';
  if (action === 'set') await controls.change(ledger, name, parseRequest(changesSchema, options, example));
  else if (action === 'resume')
    await controls.resume(ledger, name, parseRequest(resumeSchema, options, example));
  else await (action === 'pause' ? controls.pause : controls.cancel)(ledger, name);
  return progressOf(ledger, await getCampaign(ledger, name));
}
