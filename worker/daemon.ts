/**
 * A detached process of a home. It inherits a kernel lock as descriptor 3, so its pid file is believed only
 * while that lock is held: after a crash or a reboot the pid may be someone else's.
 */
import { spawn, type ChildProcess } from 'node:child_process';
import { closeSync, existsSync, openSync, renameSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { lock } from '../activities/host/lock.ts';
import { SetupError } from '../campaign/errors.ts';
import { heirsOf, isAlive, signal } from './processes.ts';
import { isHeld, readText, servicePath, type Service } from './state.ts';

const POLL_MS = 5;
const STOP_GRACE_MS = 15_000;
/** Postgres may have a long log to replay after a crash. */
const START_LIMIT_MS = 300_000;
export const MAX_FAILED_STARTS = 3;

const STOP_SIGNALS: Record<Service, NodeJS.Signals> = {
  // Postgres's fast shutdown: SIGTERM would wait for every open psql.
  postgres: 'SIGINT',
  // SQLite commits atomically, and a graceful stop takes a second.
  temporal: 'SIGKILL',
  worker: 'SIGTERM',
};

export interface Server {
  name: Service;
  /** Asked only while it runs. */
  isReady(home: string): boolean;
  /** Called when nothing of an earlier run is left. */
  start(home: string): Promise<ChildProcess>;
}

export function isRunning(home: string, name: Service): boolean {
  if (!isHeld(alivePath(home, name))) return false;
  const pid = pidOf(home, name);
  // Without a pid it is just starting. With a dead one, only its children are left.
  return !pid || isAlive(pid);
}

export function isServing(home: string, server: Server): boolean {
  return isRunning(home, server.name) && server.isReady(home);
}

/** Starts the server unless it runs, and waits until it is ready. The caller holds the control lock. */
export async function serve(home: string, server: Server): Promise<void> {
  const deadline = Date.now() + START_LIMIT_MS;
  let child: ChildProcess | undefined;
  let failures = 0;
  while (!isServing(home, server)) {
    if (Date.now() > deadline) throw failure(home, server.name, 'was not ready in five minutes');
    if (!isRunning(home, server.name)) {
      await stop(home, server.name);
      // Being killed is no failure of its own.
      if (child && (await exitOf(child)) !== 'SIGKILL' && ++failures === MAX_FAILED_STARTS) {
        throw failure(home, server.name, 'could not start');
      }
      child = await server.start(home);
    }
    await sleep(POLL_MS);
  }
}

export async function launch(
  home: string,
  name: Service,
  command: string[],
  env: NodeJS.ProcessEnv = { PATH: process.env.PATH },
): Promise<ChildProcess> {
  const pidFile = servicePath(home, `${name}.pid`);
  rmSync(pidFile, { force: true });
  const alive = await lock(alivePath(home, name));
  const log = logPath(home, name);
  if (existsSync(log)) renameSync(log, `${log}.old`);
  const output = openSync(log, 'a', 0o600);
  try {
    // The daemon writes its own pid, so it is recorded even if this command dies now.
    const child = spawn('/bin/sh', ['-c', 'echo $$ >"$0" && exec "$@"', pidFile, ...command], {
      cwd: home,
      env,
      detached: true,
      stdio: ['ignore', output, output, alive.fd],
    });
    child.unref();
    return child;
  } finally {
    closeSync(output);
    alive.release();
  }
}

/** Its exit code, or the signal that ended it. */
export async function exitOf(child: ChildProcess): Promise<number | NodeJS.Signals> {
  while (child.exitCode === null && child.signalCode === null) await sleep(POLL_MS);
  return child.exitCode ?? child.signalCode!;
}

/** Returns when none of its processes is left. */
export async function stop(home: string, name: Service): Promise<void> {
  const began = Date.now();
  let asked = false;
  while (isHeld(alivePath(home, name))) {
    const waitedMs = Date.now() - began;
    if (waitedMs > 2 * STOP_GRACE_MS) throw failure(home, name, 'would not stop');
    const pid = pidOf(home, name);
    if (pid && isAlive(pid)) {
      if (waitedMs > STOP_GRACE_MS) signal(pid, 'SIGKILL');
      else if (!asked) signal(pid, STOP_SIGNALS[name]);
      asked = true;
    } else if (waitedMs > 200) {
      // A busy Postgres backend doesn't notice that its postmaster is gone.
      for (const orphan of heirsOf(alivePath(home, name))) signal(orphan, 'SIGKILL');
    }
    await sleep(POLL_MS);
  }
  rmSync(servicePath(home, `${name}.pid`), { force: true });
}

function logPath(home: string, name: Service): string {
  return servicePath(home, `${name}.log`);
}

export function failure(home: string, name: Service, what: string): SetupError {
  const log = logPath(home, name);
  const tail = readText(log).trimEnd().split('\n').slice(-12).join('\n');
  return new SetupError(`The local ${name} service ${what}. The end of ${log}:\n${tail}`);
}

function alivePath(home: string, name: Service): string {
  return servicePath(home, `${name}.alive`);
}

function pidOf(home: string, name: Service): number {
  return Number(readText(servicePath(home, `${name}.pid`)));
}
