/**
 * When services start and stop. A command holds a shared lock on each service that it uses, and whoever can
 * take that lock exclusively is the last user. Starts are serialised by the control lock.
 */
import { existsSync, rmSync } from 'node:fs';
import { lock, lockIfFree, withLock, type Lock } from '../activities/host/lock.ts';
import { isRunning, isServing, serve, stop, type Server } from './daemon.ts';
import { linkSocket, postgres, unlinkSocket, usesLocalPostgres } from './postgres.ts';
import { replaceText, servicePath, type Service } from './state.ts';

export const ALL_SERVICES: Service[] = ['postgres', 'temporal', 'worker'];

/** Starts whichever of these is local and not running. When all run, it only reads a few small files. */
export async function startServices(home: string, needs: Service[]): Promise<void> {
  const servers: Server[] = [];
  if (needs.includes('postgres') && usesLocalPostgres(home)) {
    linkSocket(home);
    servers.push(postgres);
  }
  const temporal =
    needs.includes('temporal') && !(await import('./connection.ts')).externalTemporal(home)
      ? await import('./temporal.ts')
      : null;
  if (temporal) servers.push(temporal.temporal);
  const worker = wantsWorker(home, needs) ? await import('./worker-daemon.ts') : null;
  if (servers.every((server) => isServing(home, server)) && (!worker || worker.hasWorker(home))) return;

  await withControl(home, async () => {
    // The worker must find the port that Temporal is about to take.
    await temporal?.settlePort(home);
    const starts = [...servers.map((server) => serve(home, server)), worker?.startWorker(home)];
    // Even after a failure every start must end, or one could outlast the clean-up.
    await Promise.allSettled(starts);
    await Promise.all(starts);
    await worker?.startWorker(home);
  });
}

export async function joinUsers(home: string, needs: Service[]): Promise<Map<Service, Lock>> {
  const held = new Map<Service, Lock>();
  for (const service of needs) held.set(service, await lock(usersPath(home, service), { shared: true }));
  return held;
}

/** Gives up the locks, and stops what no one else uses or has pinned. */
export async function leaveUsers(home: string, needs: Service[], held: Map<Service, Lock>): Promise<void> {
  const release = (service: Service): void => {
    held.get(service)?.release();
    held.delete(service);
  };
  try {
    release('worker');
    if (needs.includes('worker')) await stopIfUnused(home, 'worker');
  } finally {
    ALL_SERVICES.forEach(release);
  }
  await Promise.all([stopIfUnused(home, 'postgres'), stopIfUnused(home, 'temporal')]);
}

/** Keeps the services running until `down`. */
export async function pin(home: string, needs: Service[]): Promise<void> {
  if (wantsWorker(home, needs)) {
    const { awaitWorker } = await import('./worker-daemon.ts');
    await withControl(home, () => awaitWorker(home));
  }
  for (const service of needs) replaceText(pinPath(home, service), '');
}

/** Whether commands may start a worker. Forbidding it stops the one that they started. */
export async function allowWorker(home: string, allowed: boolean): Promise<void> {
  if (allowed) return rmSync(noWorkerPath(home), { force: true });
  replaceText(noWorkerPath(home), '');
  await withControl(home, () => stop(home, 'worker'));
}

export async function stopServices(home: string): Promise<void> {
  await withControl(home, async () => {
    for (const service of ALL_SERVICES) rmSync(pinPath(home, service), { force: true });
    await allowWorker(home, true);
    await stopService(home, 'worker');
    await Promise.all([stopService(home, 'postgres'), stopService(home, 'temporal')]);
  });
}

export function withControl<T>(home: string, work: () => Promise<T>): Promise<T> {
  return withLock(servicePath(home, 'control.lock'), work);
}

async function stopIfUnused(home: string, service: Service): Promise<void> {
  const last = lockIfFree(usersPath(home, service));
  if (!last) return;
  try {
    if (existsSync(pinPath(home, service))) return;
    // The worker of a killed `run` carries on with the campaign, and a `status` must not cut it off.
    if (service !== 'worker' && isRunning(home, 'worker')) return;
    await stopService(home, service);
  } finally {
    last.release();
  }
}

async function stopService(home: string, service: Service): Promise<void> {
  await stop(home, service);
  if (service === 'postgres') unlinkSocket(home);
}

function wantsWorker(home: string, needs: Service[]): boolean {
  return needs.includes('worker') && !existsSync(noWorkerPath(home));
}

function usersPath(home: string, service: Service): string {
  return servicePath(home, `${service}.users`);
}

function pinPath(home: string, service: Service): string {
  return servicePath(home, `${service}.pinned`);
}

function noWorkerPath(home: string): string {
  return servicePath(home, 'worker.forbidden');
}
