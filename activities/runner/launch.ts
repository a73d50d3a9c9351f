/** The worker's side of a runner: start it, or find it, and wait for its end. */
import { spawn } from 'node:child_process';
import { closeSync, existsSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { distPath } from '../host/home.ts';
import { lockIfFree } from '../host/lock.ts';
import { networkEnv } from '../host/site.ts';
import { HELD_SECRETS_VARIABLE, type HeldSecrets, type Job } from './job.ts';
import type { Spool } from './spool.ts';

const POLL_MS = 1000;
/** There may be hundreds of runners. A small heap keeps a meter's memory flat, and costs 5 ms at the start. */
export function nodeFlags(metered: boolean): string[] {
  return ['--v8-pool-size=1', ...(metered ? ['--max-semi-space-size=1'] : [])];
}

export function isRunning(spool: Spool): boolean {
  if (!existsSync(spool.lock)) return false;
  const free = lockIfFree(spool.lock);
  free?.release();
  return free === null;
}

/** The lock is asked first: a runner makes its mark while it holds the lock. */
export function wasLaunched(spool: Spool): boolean {
  return isRunning(spool) || existsSync(spool.started);
}

/** Resolves when the runner has ended. */
export function launch(spool: Spool, job: Job, secrets: HeldSecrets): Promise<unknown> {
  mkdirSync(spool.folder, { recursive: true, mode: 0o700 });
  // Taken here and inherited, so that there is no moment when a runner lives without it.
  const lock = lockIfFree(spool.lock);
  if (!lock) throw new Error(`Try ${job.id} already has a runner`);
  let crash: number | undefined;
  try {
    writeFileSync(spool.job, JSON.stringify(job), { mode: 0o600 });
    crash = openSync(spool.crash, 'w');
    const runner = spawn(
      process.execPath,
      [...nodeFlags(job.agent.kind === 'metered'), distPath('runner.cjs'), spool.folder],
      {
        cwd: '/',
        detached: true,
        env: { ...networkEnv(), PATH: process.env.PATH, [HELD_SECRETS_VARIABLE]: JSON.stringify(secrets) },
        stdio: ['ignore', 'ignore', crash, lock.fd],
      },
    );
    return new Promise((resolve, reject) => runner.once('exit', resolve).once('error', reject));
  } finally {
    lock.release();
    if (crash !== undefined) closeSync(crash);
  }
}

/** A runner that finds this at its start launches nothing. */
export function callOff(spool: Spool): void {
  mkdirSync(spool.folder, { recursive: true, mode: 0o700 });
  writeFileSync(spool.cancel, '');
}

/** `exited` only shortens the wait: the lock is what knows, also of a runner that another worker started. */
export async function awaitRunner(
  spool: Spool,
  exited: Promise<unknown> | null,
  isCalledOff: () => Promise<boolean>,
): Promise<void> {
  let over = false;
  let nudge = (): void => {};
  exited?.finally(() => ((over = true), nudge())).catch(() => {});
  // Not awaited: a ledger that hangs must not hide the runner's end.
  let asking = false;
  const passOnCancel = async (): Promise<void> => {
    asking = true;
    if (await isCalledOff()) callOff(spool);
  };
  while (!over && isRunning(spool)) {
    await new Promise<void>((resolve) => void sleep(POLL_MS).then((nudge = resolve)));
    if (!over && !asking)
      void passOnCancel()
        .catch(() => {})
        .finally(() => (asking = false));
  }
  await exited;
}
