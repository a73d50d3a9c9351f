import { statfsSync } from 'node:fs';
import { execa } from 'execa';
import pg from 'pg';
import { openHome } from '../activities/host/home.ts';
import { findConda } from '../activities/host/programs.ts';
import { bubblewrapPath, sandboxProblem } from '../activities/sandbox/install.ts';
import { messageOf } from '../campaign/errors.ts';
import { plain } from '../campaign/text.ts';
import { installAdvice } from '../worker/advice.ts';
import { connectTemporal } from '../worker/client.ts';
import { externalTemporal } from '../worker/connection.ts';
import { dataVersion, externalFailure, usesLocalPostgres } from '../worker/postgres.ts';
import { findPostgres, findTemporal, lackOfPostgres } from '../worker/programs.ts';
import { EXIT, print, type Define } from './command.ts';

const GIB = 2 ** 30;

/** Each says what it found, or throws what is lacking and how to get it. None installs or starts anything. */
const CHECKS: Record<string, (home: string) => Promise<string>> = {
  async node() {
    if (process.versions.node.localeCompare('20.19', 'en', { numeric: true }) >= 0) return process.version;
    throw new Error(`${process.version} is older than 20.19. Install a current one from https://nodejs.org.`);
  },
  git: () => versionOf('git'),
  npm: () => versionOf('npm'),
  async bubblewrap() {
    if (process.platform !== 'linux')
      throw new Error('It needs Linux. Here a paid run needs `sandbox: none`.');
    const problem = await sandboxProblem();
    const version = await versionOf('bubblewrap', bubblewrapPath());
    if (!problem) return `${version}, and it made a sandbox`;
    throw new Error(
      `It can't make a sandbox: ${problem}. Allow unprivileged user namespaces: on Ubuntu, ` +
        '`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`; in a container, through its security options.',
    );
  },
  async postgres(home) {
    if (!usesLocalPostgres(home)) return externalPostgresVersion();
    const found = findPostgres(dataVersion(home));
    if (found) return found;
    if (findConda()) return 'will be installed from conda-forge on first use';
    throw new Error(lackOfPostgres(dataVersion(home)));
  },
  async temporal(home) {
    const external = externalTemporal(home);
    if (external) {
      await (await connectTemporal(home)).connection.close();
      return `namespace ${external.namespace} at ${external.connectionOptions.address}`;
    }
    if (findConda()) return findTemporal() ?? 'will be installed from conda-forge on first use';
    return findTemporal() ?? 'will be downloaded from temporal.download on first use';
  },
  async disk(home) {
    const { bavail, bsize } = statfsSync(home);
    const free = `${((bavail * bsize) / GIB).toFixed(1)} GiB free in ${home}`;
    if (bavail * bsize >= GIB) return free;
    throw new Error(`${free}, and 1 GiB is the least. Run \`steelyard clean\`, or move STEELYARD_HOME.`);
  },
};

const define: Define = (command) =>
  command.action(async () => {
    const home = openHome();
    const lines = Object.entries(CHECKS).map(async ([name, check]) => {
      try {
        return `ok       ${name.padEnd(11)} ${await check(home)}`;
      } catch (error) {
        process.exitCode = EXIT.gateFailed;
        return `lacking  ${name.padEnd(11)} ${messageOf(error)}`;
      }
    });
    print(plain((await Promise.all(lines)).join('\n')));
  });

export default define;

async function versionOf(name: 'git' | 'npm' | 'bubblewrap', program: string = name): Promise<string> {
  const { failed, stdout } = await execa(program, ['--version'], { reject: false });
  if (failed) throw new Error(`It is not installed. ${installAdvice(name)}`);
  return stdout;
}

async function externalPostgresVersion(): Promise<string> {
  try {
    const client = new pg.Client({
      connectionString: process.env.DATABASE_URL,
      connectionTimeoutMillis: 10_000,
    });
    await client.connect();
    const { rows } = await client.query('show server_version').finally(() => client.end());
    return `${rows[0].server_version}, through DATABASE_URL`;
  } catch (error) {
    throw externalFailure(error);
  }
}
