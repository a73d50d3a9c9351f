import { once } from 'node:events';
import { mkdirSync, symlinkSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { onTestFinished, vi } from 'vitest';
import which from 'which';
import { makeHome, MAIN, type Home } from '../support/home.ts';

const USER = fileURLToPath(new URL('user.js', import.meta.url));

export function freshHome(name?: string) {
  const home = makeHome(name);
  onTestFinished(home.close);
  return home;
}

/** Starts a command that uses these services until `leave`. */
export function use(home: Home, needs: string[], env: Record<string, string> = {}) {
  const child = execa(process.execPath, [USER, ...needs], {
    env: { ...home.env, ...env },
    extendEnv: false,
    reject: false,
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const early = child.then(({ stderr }) => Promise.reject(new Error(stderr)));
  const ready = Promise.race([once(child.stdout, 'data'), early]);
  ready.catch(() => {});
  async function leave() {
    await ready;
    child.stdin.end();
    const { failed, stderr } = await child;
    if (failed) throw new Error(stderr);
  }
  return { child, ready, leave };
}

/** Runs a script in a shell that has evaluated `steelyard env`, and has `steelyard` as a function. */
export async function shell(home: Home, script: string, env: Record<string, string> = {}) {
  const prelude = 'steelyard() { "$0" "$MAIN" "$@"; }; eval "$(steelyard env)"';
  const options = { env: { ...home.env, ...env, MAIN }, extendEnv: false };
  return (await execa('/bin/sh', ['-ec', `${prelude}; ${script}`, process.execPath], options)).stdout;
}

export function eventually(check: () => unknown) {
  return vi.waitUntil(check, { timeout: 90_000, interval: 5 });
}

export function kill(home: Home, service: Parameters<Home['pidOf']>[0]) {
  const pid = home.pidOf(service);
  if (!pid) throw new Error(`${service} has no pid`);
  process.kill(pid, 'SIGKILL');
  return pid;
}

/** A loopback server that hangs up on everyone, and counts them. */
export async function listen(port = 0) {
  const seen = { calls: 0, port };
  const server = createServer((socket) => {
    seen.calls++;
    socket.destroy();
  }).listen(port, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  seen.port = (server.address() as AddressInfo).port;
  return seen;
}

/** A PATH with only these programs. */
export function pathOf(home: Home, programs: string[]) {
  const bin = join(home.folder, 'bin');
  mkdirSync(bin);
  for (const program of programs) symlinkSync(which.sync(program), join(bin, program));
  return bin;
}
