/** Has a campaign driven, and watches the ledger until it stops. Either server may be away meanwhile. */
import { setTimeout as sleep } from 'node:timers/promises';
import ms from 'ms';
import { TASK_QUEUE, type CampaignInput } from '../campaign/control.ts';
import { InputError, SetupError } from '../campaign/errors.ts';
import type { Progress } from '../campaign/progress.ts';
import { plain } from '../campaign/text.ts';
import { getCampaign } from '../db/campaigns.ts';
import { cancel, pause } from '../db/control.ts';
import { isAtRest, progressOf } from '../db/progress.ts';
import type { Services } from '../worker/services.ts';
import { say, type ExitCode } from './command.ts';
import { doneOf, progressLine, stateNotes, waitingNotes } from './progress.ts';

const POLL_MS = 100;
const SHOW_MS = 1000;
const WAKE_MS = 3000;
/** A log gets a line when something has changed, and no more often than this. */
const LOG_MS = 5000;
const WORKER_PATIENCE_MS = 10_000;

/** Wakes the campaign's workflow, or starts one where there is none. */
export async function drive({ temporal }: Services, name: string): Promise<void> {
  const client = await temporal();
  const input: CampaignInput = { follow: name };
  const options = { taskQueue: TASK_QUEUE, args: [input], signal: 'wake', signalArgs: [] };
  await client.withDeadline(Date.now() + 10_000, async () => {
    // Someone may have started another campaign, such as this one's rehearsal, under the same id.
    for (let workflowId = name; ; workflowId += '+') {
      const { memo } = await (
        await client.workflow.signalWithStart('campaign', { ...options, workflowId })
      ).describe();
      if ((memo?.campaign ?? name) === name) return;
    }
  });
}

/** Follows with Ctrl-C as the control, then prints the report. */
export async function followAndReport(
  services: Services,
  name: string,
  options = { interruptible: true },
): Promise<ExitCode> {
  let interrupts = 0;
  const interrupt = (): void => {
    if (++interrupts > 2) process.exit(130);
    say(
      interrupts === 1
        ? '\nPausing: running attempts will finish. Ctrl-C again cancels them.'
        : '\nCancelling the running attempts.',
    );
    (interrupts === 1 ? pause : cancel)(services.ledger, name).catch(() =>
      say("The ledger didn't answer. Press Ctrl-C again."),
    );
  };
  if (options.interruptible) process.on('SIGINT', interrupt);
  // A closed terminal mustn't stop a campaign. Dying without our clean-up leaves the worker to carry on.
  process.on('SIGHUP', () => process.kill(process.pid, 'SIGKILL'));
  process.stderr.on('error', () => {});
  const report = import('./report.ts');
  await follow(services, name).finally(() => process.off('SIGINT', interrupt));
  return (await report).printReport(services.ledger, name);
}

export async function follow(services: Services, name: string): Promise<void> {
  const { ledger } = services;
  const display = createDisplay();
  const began = Date.now();
  const due = { show: 0, wake: 0 };
  let waking: Promise<unknown> | null = null;
  let fatal: unknown;
  const keepFatal = (error: unknown): void => {
    if (error instanceof InputError || error instanceof SetupError) fatal = error;
  };

  for (; fatal === undefined; await sleep(POLL_MS)) {
    if (Date.now() >= due.wake && !waking) {
      due.wake = Date.now() + WAKE_MS;
      // Repeated, because the workflow is lost with Temporal's store, or may have ended just as we resumed.
      waking = services
        .revive()
        .then(() => drive(services, name))
        .catch(keepFatal)
        .finally(() => (waking = null));
    }
    try {
      const atRest = await isAtRest(ledger, name);
      if (!atRest && Date.now() < due.show) continue;
      due.show = Date.now() + SHOW_MS;
      const campaign = await getCampaign(ledger, name);
      const progress = await progressOf(ledger, campaign);
      if (atRest)
        return display.end([
          progressLine(progress, campaign),
          ...(await stateNotes(ledger, campaign, progress)),
        ]);
      const notes = Date.now() - began < WORKER_PATIENCE_MS ? [] : await waitingNotes(ledger, campaign);
      display.show(progress, progressLine(progress, campaign), notes);
    } catch (error) {
      keepFatal(error);
    }
  }
  throw fatal;
}

interface Display {
  show(progress: Progress, line: string, notes: string[]): void;
  end(lines: string[]): void;
}

function createDisplay(): Display {
  const { stderr } = process;
  const erase = (): void => void (stderr.isTTY && stderr.write('\r\x1b[K'));
  let first: { at: number; done: number } | undefined;
  let last = { at: 0, line: '', notes: [] as string[] };
  return {
    show(progress, line, notes) {
      const now = Date.now();
      const done = doneOf(progress);
      first ??= { at: now, done };
      const leftMs = ((now - first.at) / (done - first.done)) * (progress.attempts - done);
      const full =
        Number.isFinite(leftMs) && leftMs > 0 ? `${line}, about ${ms(Math.max(1000, leftMs))} left` : line;
      erase();
      notes.filter((note) => !last.notes.includes(note)).forEach(say);
      last.notes = notes;
      if (stderr.isTTY) stderr.write(plain(full).slice(0, (stderr.columns || Infinity) - 1));
      else if (line !== last.line && now - last.at >= LOG_MS) {
        say(full);
        last = { at: now, line, notes };
      }
    },
    end(lines) {
      erase();
      lines.forEach(say);
    },
  };
}
