/** Finds Postgres and Temporal on this host, or installs them into the cache. */
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { readdir, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { buildOnce } from '../activities/host/files.ts';
import { condaInstall, findConda, isInstalled, onPath, PROGRAMS } from '../activities/host/programs.ts';
import { messageOf, SetupError } from '../campaign/errors.ts';
import { installAdvice } from './advice.ts';

const DOWNLOADED_TEMPORAL = join(PROGRAMS, 'temporal-download');
const OLDEST_POSTGRES = 14;
const CONDA_POSTGRES = 18;

/** Each holds one folder per Postgres version: Debian, Red Hat, and Homebrew's three prefixes. */
const POSTGRES_HOMES: [parent: string, name: RegExp][] = [
  ['/usr/lib/postgresql', /^\d+$/],
  ['/usr', /^pgsql-/],
  ['/opt/homebrew/opt', /^postgresql/],
  ['/usr/local/opt', /^postgresql/],
  ['/home/linuxbrew/.linuxbrew/opt', /^postgresql/],
];

/** The `bin` folder of a Postgres of this major version, or of any recent one. */
export function findPostgres(major: number | null): string | null {
  const first = onPath('postgres');
  const folders = [
    ...(first ? [dirname(realpathSync(first))] : []),
    ...POSTGRES_HOMES.flatMap(([parent, name]) => foldersIn(parent, name)).map((path) => join(path, 'bin')),
    ...installed(/^postgresql-/),
  ];
  return (
    folders.find((bin) => {
      const { stdout } = spawnSync(join(bin, 'postgres'), ['--version'], { encoding: 'utf8' });
      const found = Number(/\(PostgreSQL\) (\d+)/.exec(stdout ?? '')?.[1]);
      return major ? found === major : found >= OLDEST_POSTGRES;
    }) ?? null
  );
}

export function findTemporal(): string | null {
  const cached = [...installed(/^temporalio-cli$/), DOWNLOADED_TEMPORAL].map((bin) => join(bin, 'temporal'));
  return onPath('temporal') ?? cached.find(existsSync) ?? null;
}

export async function ensurePostgres(major: number | null): Promise<string> {
  const found = findPostgres(major);
  if (found) return found;
  const conda = findConda();
  if (!conda) throw new SetupError(lackOfPostgres(major));
  const version = major ?? CONDA_POSTGRES;
  try {
    return await condaInstall(conda, `postgresql=${version}`, join(PROGRAMS, `postgresql-${version}`));
  } catch (error) {
    throw new SetupError(`${lackOfPostgres(major)}\n${messageOf(error)}`);
  }
}

export async function ensureTemporal(): Promise<string> {
  const found = findTemporal();
  if (found) return found;
  const conda = findConda();
  const reasons: string[] = [];
  const ways = [() => downloadTemporal(DOWNLOADED_TEMPORAL)];
  if (conda) ways.unshift(() => condaInstall(conda, 'temporalio-cli', join(PROGRAMS, 'temporalio-cli')));
  for (const way of ways) {
    try {
      return join(await way(), 'temporal');
    } catch (error) {
      reasons.push(messageOf(error));
    }
  }
  throw new SetupError(
    [`The Temporal CLI is not installed. ${installAdvice('temporal')}`, ...reasons].join('\n'),
  );
}

export function lackOfPostgres(major: number | null): string {
  const lack = major
    ? `This home's ledger needs Postgres ${major}, which is not installed.`
    : `Postgres ${OLDEST_POSTGRES} or later is not installed.`;
  return `${lack} ${installAdvice('postgres', major)}`;
}

function installed(name: RegExp): string[] {
  return foldersIn(PROGRAMS, name)
    .filter(isInstalled)
    .map((prefix) => join(prefix, 'bin'));
}

/** Newest first. */
function foldersIn(parent: string, name: RegExp): string[] {
  if (!existsSync(parent)) return [];
  const names = readdirSync(parent).filter((entry) => name.test(entry));
  return names
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
    .map((entry) => join(parent, entry));
}

/** The SDK offers its download only as part of starting a throwaway server. Gives the program's folder. */
function downloadTemporal(folder: string): Promise<string> {
  return buildOnce(folder, async (draft) => {
    process.stderr.write(`Downloading the Temporal CLI into ${folder}\n`);
    const { TestWorkflowEnvironment } = await import('@temporalio/testing');
    const server = await TestWorkflowEnvironment.createLocal({
      server: { executable: { type: 'cached-download', downloadDir: draft } },
    }).catch((error: unknown) => {
      throw new Error(`The Temporal SDK could not download it: ${messageOf(error)}`);
    });
    await server.teardown();
    const [program] = await readdir(draft);
    await rename(join(draft, program!), join(draft, 'temporal'));
  });
}
