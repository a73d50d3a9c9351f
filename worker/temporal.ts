/** The home's own Temporal: the CLI's server on a loopback port, with a SQLite store. */
import type { ChildProcess } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../campaign/errors.ts';
import { localPort, moveLocalPort } from './connection.ts';
import { isRunning, launch, stop, type Server } from './daemon.ts';
import { ensureTemporal } from './programs.ts';
import { readText, servicePath } from './state.ts';

// A power cut may lose the last steps and can't corrupt the store. The ledger has what matters.
const PRAGMAS = ['journal_mode=WAL', 'synchronous=NORMAL'];

const DYNAMIC_CONFIG = {
  // The default lets the server look for new tasks only 20 times a second.
  'history.transferProcessorMaxPollRPS': 10_000,
  // One worker needs no partitions, and forwarding a task between them is slow.
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  // Nothing here should call out.
  'frontend.enableServerVersionCheck': false,
};

export const temporal: Server = { name: 'temporal', isReady, start };

/** Gives up a port that something else has taken. The caller holds the control lock. */
export async function settlePort(home: string): Promise<void> {
  if (isRunning(home, 'temporal')) return;
  await stop(home, 'temporal');
  if (await isFree(localPort(home))) return;
  // A killed server's socket can outlast its lock by an instant.
  await sleep(100);
  while (!(await isFree(localPort(home)))) {
    // The worker would go on calling whoever has the old port.
    await stop(home, 'worker');
    moveLocalPort(home);
  }
}

/** The server prints its address once it listens, which also proves that the port is ours. */
function isReady(home: string): boolean {
  if (!readText(bannerPath(home)).includes(`:${localPort(home)}`)) return false;
  rmSync(unfinishedPath(home), { force: true });
  return true;
}

async function start(home: string): Promise<ChildProcess> {
  const program = await ensureTemporal();
  await settlePort(home);
  const folder = servicePath(home, 'temporal');
  const store = join(folder, 'store.db');
  // The server takes any file that exists for a whole store, even one whose schema a kill cut short.
  if (!existsSync(store) || existsSync(unfinishedPath(home))) {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
    writeFileSync(unfinishedPath(home), '');
  }
  rmSync(bannerPath(home), { force: true });
  return launch(home, 'temporal', [
    '/bin/sh',
    '-c',
    'exec "$@" >"$0"',
    bannerPath(home),
    program,
    'server',
    'start-dev',
    '--headless',
    '--ip=127.0.0.1',
    `--port=${localPort(home)}`,
    // Relative, because the server puts it into a URL without escaping it.
    '--db-filename=services/temporal/store.db',
    '--log-level=error',
    ...PRAGMAS.map((pragma) => `--sqlite-pragma=${pragma}`),
    ...Object.entries(DYNAMIC_CONFIG).map(
      ([key, value]) => `--dynamic-config-value=${key}=${JSON.stringify(value)}`,
    ),
  ]);
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const probe = createServer((socket) => socket.destroy());
    probe.once('error', (error) => (codeOf(error) === 'EADDRINUSE' ? resolve(false) : reject(error)));
    probe.listen(port, '127.0.0.1', () => probe.close(() => resolve(true)));
  });
}

function bannerPath(home: string): string {
  return servicePath(home, 'temporal.out');
}

function unfinishedPath(home: string): string {
  return servicePath(home, 'temporal', 'unfinished');
}
