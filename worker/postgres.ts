/** The home's own Postgres: no TCP port, a socket in the data folder, and a password. */
import { execFileSync, spawnSync, type ChildProcess } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, realpathSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { codeOf, InputError, messageOf, SetupError } from '../campaign/errors.ts';
import { exitOf, launch, type Server } from './daemon.ts';
import { readText, remember, servicePath } from './state.ts';

const SOCKET = '.s.PGSQL.5432';
/** macOS's limit; Linux allows 107. */
const MAX_SOCKET_PATH_BYTES = 103;
const NOBODY = 65534;

const SETTINGS = {
  listen_addresses: '',
  port: 5432,
  // Relative to the data folder, so the server can bind it however long the home's path is.
  unix_socket_directories: '.',
  max_connections: 200,
  fsync: 'on',
  // Compiling a query over the views takes longer than running it.
  jit: 'off',
};

export const postgres: Server = {
  name: 'postgres',
  // The eighth line of the file is the status that `pg_ctl --wait` reads.
  isReady: (home) =>
    readText(join(dataFolder(home), 'postmaster.pid'))
      .split('\n')[7]
      ?.trim() === 'ready',
  start,
};

export function usesLocalPostgres(home: string): boolean {
  const url = process.env.DATABASE_URL;
  // `pg` would read anything else as a host name, and send it the credentials.
  if (url && !/^postgres(ql)?:\/\//.test(url)) {
    throw new InputError(
      'DATABASE_URL must start with postgresql://. Correct it, or unset it to use a local Postgres.',
    );
  }
  return !url || (existsSync(passwordPath(home)) && url === localUrl(home));
}

export function databaseUrlOf(home: string): string {
  return process.env.DATABASE_URL || localUrl(home);
}

/** It never quotes the URL, which holds a password. */
export function externalFailure(error: unknown): SetupError {
  return new SetupError(
    `Can't use the Postgres that DATABASE_URL names: ${messageOf(error) || codeOf(error)}. ` +
      'Check it, or unset it to use a local Postgres.',
  );
}

/** The major version that the data folder needs, or null before there is one. */
export function dataVersion(home: string): number | null {
  return Number(readText(join(dataFolder(home), 'PG_VERSION'))) || null;
}

/** Makes the short way to the socket, where one is needed. It is in /tmp, so it may have been swept away. */
export function linkSocket(home: string): void {
  const link = socketFolder(home);
  if (link === dataFolder(home)) return;
  const folder = dirname(link);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const { uid, mode } = lstatSync(folder);
  if (uid !== process.getuid!() || mode & 0o077) {
    throw new SetupError(`${folder} must be yours alone, and is not. Use a shorter STEELYARD_HOME.`);
  }
  try {
    symlinkSync(dataFolder(home), link);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
}

export function unlinkSocket(home: string): void {
  if (socketFolder(home) !== dataFolder(home)) rmSync(socketFolder(home), { force: true });
}

async function start(home: string): Promise<ChildProcess> {
  const { ensurePostgres } = await import('./programs.ts');
  const bin = await ensurePostgres(dataVersion(home));
  const data = dataFolder(home);
  if (!existsSync(data)) {
    const draft = `${data}.draft`;
    rmSync(draft, { recursive: true, force: true });
    mkdirSync(draft, { mode: 0o700 });
    passwordOf(home);
    const initdb = await launch(home, 'postgres', [
      ...asOwnerOf(draft),
      join(bin, 'initdb'),
      `--pgdata=${draft}`,
      `--pwfile=${passwordPath(home)}`,
      '--username=postgres',
      '--auth=scram-sha-256',
      '--encoding=UTF8',
      '--locale=C',
    ]);
    if ((await exitOf(initdb)) !== 0) return initdb;
    renameSync(draft, data);
  }
  // Our lock proves these stale. Postgres would believe them whenever their pid is in use again.
  for (const file of ['postmaster.pid', `${SOCKET}.lock`]) rmSync(join(data, file), { force: true });
  const settings = Object.entries(SETTINGS).map(([key, value]) => `--${key}=${value}`);
  return launch(home, 'postgres', [...asOwnerOf(data), join(bin, 'postgres'), '-D', data, ...settings]);
}

/** Postgres refuses root, yet has to reach a folder under root's private ones. Gives the command prefix. */
function asOwnerOf(folder: string): string[] {
  if (process.getuid!() !== 0) return [];
  const mapped = [`--map-user=${NOBODY}`, `--map-group=${NOBODY}`];
  if (spawnSync('unshare', [...mapped, 'true']).status === 0) {
    giveTo(0, folder);
    return ['unshare', ...mapped];
  }
  // Containers often forbid user namespaces.
  giveTo(NOBODY, folder);
  return [
    'setpriv',
    `--reuid=${NOBODY}`,
    `--regid=${NOBODY}`,
    '--clear-groups',
    '--securebits=+no_setuid_fixup',
    '--inh-caps=+dac_override',
    '--ambient-caps=+dac_override',
  ];
}

function giveTo(id: number, folder: string): void {
  if (lstatSync(folder).uid !== id) execFileSync('chown', ['-R', `${id}:${id}`, folder]);
}

function localUrl(home: string): string {
  const host = encodeURIComponent(socketFolder(home));
  return `postgresql://postgres:${passwordOf(home)}@${host}:5432/postgres?sslmode=disable`;
}

function socketFolder(home: string): string {
  const data = dataFolder(home);
  // psql reads a comma as a list of hosts.
  if (Buffer.byteLength(join(data, SOCKET)) <= MAX_SOCKET_PATH_BYTES && !data.includes(',')) return data;
  return `/tmp/steelyard-${process.getuid!()}/${createHash('sha256').update(data).digest('hex').slice(0, 24)}`;
}

function dataFolder(home: string): string {
  return servicePath(realpathSync(home), 'postgres');
}

function passwordOf(home: string): string {
  return remember(passwordPath(home), () => randomBytes(24).toString('hex'));
}

function passwordPath(home: string): string {
  return servicePath(home, 'postgres.password');
}
