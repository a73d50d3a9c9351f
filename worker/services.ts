/** What commands call. `status` and `sql` must start fast, so whatever concerns Temporal is imported late. */
import { spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { onExit } from 'signal-exit';
import { distPath, openHome } from '../activities/host/home.ts';
import { codeOf, messageOf, SetupError } from '../campaign/errors.ts';
import type { Ledger } from '../db/ledger.ts';
import { ALL_SERVICES, joinUsers, leaveUsers, pin, startServices } from './lifecycle.ts';
import { databaseUrlOf, externalFailure, usesLocalPostgres } from './postgres.ts';
import { workerLockPath, type Service } from './state.ts';

export { databaseUrlOf, workerLockPath, type Service };

export interface Services {
  home: string;
  ledger: Ledger;
  databaseUrl: string;
  /** Ask again after `revive`: the local server may have moved to another port. */
  temporal(): Promise<Client>;
  /** Restarts whichever needed service has died. */
  revive(): Promise<void>;
}

const RECONNECT_LIMIT_MS = 60_000;
/** A dead socket, or SQLSTATE class 57P: shutting down, crashed, or still recovering. */
const LOST_CONNECTION = /^(ECONNREFUSED|ECONNRESET|ENOENT|EPIPE|57P|Connection terminated)/;

/** Runs `work` with the services up. With `keep`, if it succeeds, they then stay up until `down`. */
export async function withServices<T>(
  wanted: Service[],
  work: (services: Services) => Promise<T>,
  options: { keep?: boolean } = {},
): Promise<T> {
  const home = openHome();
  const needs = ALL_SERVICES.filter(
    (service) => service === 'postgres' || wanted.includes(service) || wanted.includes('worker'),
  );
  const held = await joinUsers(home, needs);
  const forget = onExit(() => {
    for (const lock of held.values()) lock.release();
    spawn(process.execPath, [distPath('worker/leave.js'), home, ...needs], {
      detached: true,
      stdio: 'ignore',
    });
  });

  let leaving = false;
  let reviving: Promise<void> | undefined;
  const revive = async (): Promise<void> => {
    if (!leaving) await (reviving ??= startServices(home, needs).finally(() => (reviving = undefined)));
  };
  const clients = new Map<string, Client>();
  const temporal = async (): Promise<Client> => {
    const { address } = (await import('./connection.ts')).temporalSettings(home).connectionOptions;
    const { connectTemporal } = await import('./client.ts');
    if (!clients.has(address)) clients.set(address, await connectTemporal(home));
    return clients.get(address)!;
  };

  let ledger: Ledger | undefined;
  try {
    // The libraries load while the servers start.
    await Promise.all([revive(), needs.includes('temporal') ? temporal() : null]);
    ledger = await connectLedger(home, revive);
    const result = await work({ home, ledger, databaseUrl: databaseUrlOf(home), temporal, revive });
    if (options.keep) await pin(home, needs);
    return result;
  } finally {
    leaving = true;
    const closing = [...clients.values()].map((client) => client.connection.close());
    await Promise.allSettled([reviving, ledger?.end(), ...closing]);
    await leaveUsers(home, needs, held).finally(forget);
  }
}

export function withLedger<T>(work: (ledger: Ledger) => Promise<T>): Promise<T> {
  return withServices(['postgres'], ({ ledger }) => work(ledger));
}

async function connectLedger(home: string, revive: () => Promise<void>): Promise<Ledger> {
  const { openLedger } = await import('../db/ledger.ts');
  const deadline = Date.now() + RECONNECT_LIMIT_MS;
  for (;;) {
    try {
      return await openLedger(databaseUrlOf(home));
    } catch (error) {
      if (error instanceof SetupError) throw error;
      if (!usesLocalPostgres(home)) throw externalFailure(error);
      // Ours may have been killed since it was seen running.
      if (!LOST_CONNECTION.test(codeOf(error) ?? messageOf(error)) || Date.now() > deadline) throw error;
      await sleep(50);
      await revive();
    }
  }
}
