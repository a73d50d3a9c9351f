/** The one worker of a home. It outlasts any outage of Temporal or Postgres, and its runners outlast it. */
import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  DefaultLogger,
  makeTelemetryFilterString,
  NativeConnection,
  Runtime,
  Worker,
} from '@temporalio/worker';
import { createActivities, type Activities } from '../activities/activities.ts';
import { recordAbandoned, sweep } from '../activities/attempt/attempt.ts';
import { distPath } from '../activities/host/home.ts';
import type { Host } from '../activities/host/site.ts';
import { sweepScratch } from '../activities/sandbox/scratch.ts';
import { queueOf, TASK_QUEUE } from '../campaign/control.ts';
import { messageOf, SetupError } from '../campaign/errors.ts';
import { readBlobs } from '../db/campaigns.ts';
import { checkIn } from '../db/hosts.ts';
import { openLedger } from '../db/ledger.ts';
import { temporalSettings } from './connection.ts';
import { databaseUrlOf } from './postgres.ts';
import { remember } from './state.ts';

const CHECK_IN_MS = 2000;
const MOST_ACTIVITIES = 4096;

/** Runs until `stopped` is aborted. The caller holds the home's worker lock. */
export async function runWorker(home: string, stopped: AbortSignal): Promise<void> {
  Runtime.install({
    logger: new DefaultLogger('ERROR'),
    telemetryOptions: { logging: { filter: makeTelemetryFilterString({ core: 'ERROR', other: 'ERROR' }) } },
    shutdownSignals: [],
  });
  const id = remember(join(home, 'host-id'), () => randomUUID());
  const ledger = await patiently(stopped, () => openLedger(databaseUrlOf(home)));
  const host: Host = { id, home, ledger, read: (digests) => readBlobs(ledger, digests) };
  const { activities, isBusy } = createActivities(host);
  await patiently(stopped, () => sweep(host));
  void every(stopped, () => recordAbandoned(host, isBusy));
  void every(stopped, () => sweepScratch(home));
  while (!stopped.aborted) await poll(host, activities, stopped);
}

/** Ends when told to, or when the local Temporal has come back on another port. */
async function poll(host: Host, activities: Activities, stopped: AbortSignal): Promise<void> {
  const { connection, namespace, address } = await patiently(stopped, async () => {
    const { connectionOptions, ...settings } = temporalSettings(host.home);
    return {
      ...settings,
      address: connectionOptions.address,
      connection: await NativeConnection.connect(connectionOptions),
    };
  });
  // A host that can't reach Temporal takes no work, so it mustn't look alive.
  const showAlive = async (): Promise<void> => {
    const { namespaceInfo } = await connection.withDeadline(Date.now() + 5000, () =>
      connection.workflowService.describeNamespace({ namespace }),
    );
    await checkIn(host.ledger, { id: host.id, name: hostname(), namespaceId: namespaceInfo!.id! });
  };
  await patiently(stopped, showAlive);
  const shared = {
    connection,
    namespace,
    activities,
    identity: host.id,
    maxConcurrentActivityTaskExecutions: MOST_ACTIVITIES,
  };
  const workers = await Promise.all([
    Worker.create({
      ...shared,
      taskQueue: TASK_QUEUE,
      workflowBundle: { codePath: distPath('workflows/bundle.js') },
      stickyQueueScheduleToStartTimeout: '2s',
    }),
    Worker.create({ ...shared, taskQueue: queueOf(host.id) }),
  ]);

  const moved = new AbortController();
  const ended = AbortSignal.any([stopped, moved.signal]);
  void every(ended, async () => {
    if (temporalSettings(host.home).connectionOptions.address !== address) return moved.abort();
    await showAlive();
  });
  const over = new Promise((resolve) =>
    ended.aborted ? resolve(null) : ended.addEventListener('abort', resolve),
  );
  const running = Promise.all(workers.map((worker) => worker.runUntil(over)));
  // A clean shutdown hands the activities back at once, but it would wait for ever on a server that is gone.
  await Promise.race([running, over.then(() => sleep(1500))]);
}

async function every(stopped: AbortSignal, chore: () => Promise<void>): Promise<void> {
  for (let complained = ''; !stopped.aborted; await sleep(CHECK_IN_MS)) {
    await chore().catch((error: unknown) => {
      if (complained !== messageOf(error)) console.error((complained = messageOf(error)));
    });
  }
}

/** The servers may still be starting, or be down for any length of time. */
async function patiently<T>(stopped: AbortSignal, connect: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await connect();
    } catch (error) {
      if (error instanceof SetupError || stopped.aborted) throw error;
      if (tries % 200 === 0) console.error(`Still waiting: ${messageOf(error)}`);
      await sleep(tries < 100 ? 30 : 500);
    }
  }
}
