/**
 * Sequencing only. The ledger decides what may run, so this workflow can be lost, started twice or
 * continued as new at any point. Saved histories are replayed against it: see test/workflows.
 */
import {
  allHandlersFinished,
  CancellationScope,
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  defineUpdate,
  log,
  proxyActivities,
  rootCause,
  setHandler,
  upsertMemo,
  workflowInfo,
  type ActivityOptions,
} from '@temporalio/workflow';
import type { Activities } from '../activities/activities.ts';
import { queueOf, type Action, type CampaignInput, type OpenBlock } from '../campaign/control.ts';
import { noProgress, type Progress } from '../campaign/progress.ts';

const progressQuery = defineQuery<Progress>('progress');
/** Sent by the Steelyard CLI after it has changed the ledger itself. */
const wakeSignal = defineSignal('wake');
const ACTIONS: Action[] = ['pause', 'resume', 'cancel', 'set'];

// Retries have no limit, and cost nothing: a repeated activity attaches to the try that the ledger has.
const OPTIONS: ActivityOptions = {
  startToCloseTimeout: '30 days',
  heartbeatTimeout: '6s',
  retry: { initialInterval: '200ms', maximumInterval: '3s' },
  cancellationType: 'ABANDON',
};
const MOST_EVENTS = 2000;
const LONGEST_POLL_MS = 8000;
const anyHost = proxyActivities<Activities>(OPTIONS);

export async function campaign(input: CampaignInput, carried: Progress = noProgress()): Promise<Progress> {
  let progress = carried;
  let woken = false;
  const wake = (): void => void (woken = true);
  const opened =
    typeof input === 'object' && input && 'follow' in input
      ? Promise.resolve(input.follow)
      : anyHost.open(input);

  // One at a time, so that `pause` then `resume` can't land the other way round.
  let controls: Promise<unknown> = opened.catch(() => {});
  const control = (action: Action, options: unknown): Promise<Progress> => {
    const done = controls
      .then(async () => (progress = await anyHost.control(await opened, action, options)))
      .finally(wake);
    controls = done.catch((error: unknown) => log.warn(`${action} was refused`, { error }));
    return done;
  };
  setHandler(progressQuery, () => progress);
  setHandler(wakeSignal, wake);
  for (const action of ACTIONS) {
    setHandler(defineUpdate<Progress, [unknown]>(action), (options) => control(action, options));
    setHandler(defineSignal<[unknown]>(action), (options) => control(action, options).then(wake, wake));
  }

  const name = await opened.catch((error: Error) => {
    progress = { ...progress, state: 'halted', reason: rootCause(error) ?? error.message };
    throw error;
  });
  upsertMemo({ campaign: name });
  CancellationScope.current().cancelRequested.catch(() =>
    CancellationScope.nonCancellable(() => control('cancel', {}).catch(wake)),
  );

  // A cancelled workflow stays until its tries have been stopped and recorded.
  return CancellationScope.nonCancellable(async () => {
    const drive = driver(name, wake);
    for (let quietRounds = 0; ; quietRounds = woken ? 0 : quietRounds + 1) {
      woken = false;
      const { blocks, progress: now } = await anyHost.dispatch(name);
      progress = now;
      blocks.forEach(drive);

      const over = blocks.length === 0 && now.state !== 'running' && now.state !== 'paused';
      const { historyLength, continueAsNewSuggested } = workflowInfo();
      const full = continueAsNewSuggested || historyLength > MOST_EVENTS;
      if (over || full) await condition(allHandlersFinished);
      if (over && !woken) return progress;
      // The running tries go on, and the next run attaches to them.
      if (full) return continueAsNew<typeof campaign>({ follow: name }, progress);
      // The ledger can also change without a signal: a host is lost, or a back-off ends.
      await condition(() => woken, Math.min(1000 * 2 ** quietRounds, LONGEST_POLL_MS));
    }
  });
}

/** Runs each open block on its host, an attempt at a time. `onIdle` is told of a slot that has nothing to go on with. */
function driver(name: string, onIdle: () => void): (block: OpenBlock) => void {
  const driving = new Set<string>();
  return function drive({ id, host }: OpenBlock): void {
    const key = `${id} ${host}`;
    if (driving.has(key)) return;
    driving.add(key);
    void proxyActivities<Activities>({ ...OPTIONS, taskQueue: queueOf(host) })
      .attempt({ campaign: name, block: id })
      .finally(() => driving.delete(key))
      .then((next) => (next.length > 0 ? next.forEach(drive) : onIdle()), onIdle);
  };
}
