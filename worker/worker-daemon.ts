/** The worker as a background service. */
import type { ChildProcess } from 'node:child_process';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { digestOf } from '../activities/host/files.ts';
import { distPath } from '../activities/host/home.ts';
import { SetupError } from '../campaign/errors.ts';
import { externalTemporal } from './connection.ts';
import { exitOf, failure, isRunning, launch, MAX_FAILED_STARTS, stop } from './daemon.ts';
import { databaseUrlOf } from './postgres.ts';
import { isHeld, readText, replaceText, servicePath, workerLockPath } from './state.ts';

/** A worker that ran this long before it failed had started well. */
const STEADY_MS = 60_000;

let last: { child: ChildProcess; startedAt: number } | undefined;
let failures = 0;

/** Throws if the daemon serves other servers than this command's: the command would wait for it forever. */
export function hasWorker(home: string): boolean {
  if (!isRunning(home, 'worker')) return isHeld(workerLockPath(home));
  if (readText(serversPath(home)) === serversOf(home)) return true;
  throw new SetupError(
    "This home's worker was started with another DATABASE_URL or other TEMPORAL_* settings. " +
      'Use those, or run `steelyard down` first.',
  );
}

/** Returns at once: the worker loads while the servers start. The caller holds the control lock. */
export async function startWorker(home: string): Promise<void> {
  if (hasWorker(home)) return;
  await stop(home, 'worker');
  if (last) {
    const exit = await exitOf(last.child);
    const failed = ![0, 'SIGKILL', 'SIGTERM'].includes(exit) && Date.now() - last.startedAt < STEADY_MS;
    failures = failed ? failures + 1 : 0;
    if (failures >= MAX_FAILED_STARTS) throw failure(home, 'worker', 'keeps failing');
  }
  replaceText(serversPath(home), serversOf(home));
  const command = [process.execPath, distPath('cli/main.js'), 'worker', '--daemon'];
  last = { child: await launch(home, 'worker', command, environment(home)), startedAt: Date.now() };
}

/** For a command that won't stay to revive it. */
export async function awaitWorker(home: string): Promise<void> {
  while (!isHeld(workerLockPath(home))) {
    await startWorker(home);
    await sleep(10);
  }
}

/** The caller's, with its paths made absolute: the daemon runs in the home. */
function environment(home: string): NodeJS.ProcessEnv {
  const paths = Object.entries(process.env)
    .filter(([name, value]) => value && /^TEMPORAL_\w+_(PATH|FILE)$/.test(name))
    .map(([name, value]) => [name, resolve(value!)] as const);
  return { ...process.env, ...Object.fromEntries(paths), STEELYARD_HOME: home };
}

function serversOf(home: string): string {
  const temporal = externalTemporal(home);
  return digestOf(
    JSON.stringify([databaseUrlOf(home), temporal?.connectionOptions.address, temporal?.namespace]),
  );
}

function serversPath(home: string): string {
  return servicePath(home, 'worker.servers');
}
