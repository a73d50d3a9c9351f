import { chmodSync, chownSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { PACKAGE_ROOT } from '../../activities/host/home.ts';
import { ensureTemporal } from '../../worker/programs.ts';
import { freshHome, pathOf, shell, use } from './support.ts';

const isRoot = process.getuid!() === 0;
const NOBODY = 65534;

test('a long home with awkward characters works in pg, psql and the Temporal CLI', async () => {
  const home = freshHome(`it's a "home", 100% $é?#/${'long'.repeat(40)}`);
  const user = use(home, ['temporal']);
  await user.ready;
  const settings = `psql "$DATABASE_URL" -At -c 'show fsync' -c 'show listen_addresses'`;
  expect(await shell(home, `${settings}; temporal workflow count`)).toBe('on\n\nTotal: 0');
  const wrongPassword = `psql "$(echo "$DATABASE_URL" | sed 's/:[0-9a-f]*@/:wrong@/')" -c 'select 1'`;
  await expect(shell(home, wrongPassword)).rejects.toThrow('password authentication failed');
  await user.leave();
  expect(home.processes()).toEqual([]);
});

test.runIf(isRoot)(
  'root runs Postgres where user namespaces are forbidden, and later where they are not',
  async () => {
    const home = freshHome();
    const user = use(home, ['postgres'], { PATH: pathOf(home, ['setpriv', 'chown']) });
    await user.ready;
    expect(readFileSync(`/proc/${home.pidOf('postgres')}/status`, 'utf8')).toMatch(/^Uid:\t65534\t/m);
    await user.leave();
    expect(home.processes()).toEqual([]);
    await use(home, ['postgres']).leave();
  },
);

test.runIf(isRoot)('an ordinary user starts, uses and stops the services', async () => {
  const home = freshHome();
  chownSync(home.folder, NOBODY, NOBODY);
  for (const name of ['package', 'temporal', 'node']) mkdirSync(join(home.folder, name));
  // The checkout and the programs may lie in root's private folders, so they are mounted where others can read.
  const mounts =
    'mount --bind "$1" package; mount --bind "$2" temporal; mount --bind "$3" node; shift 3; exec "$@"';
  const script = `
    steelyard() { node package/dist/cli/main.js "$@"; }
    steelyard up
    eval "$(steelyard env)"
    psql "$DATABASE_URL" -Atc 'select count(*) from campaigns'
    temporal workflow count
    steelyard down`;
  const folders = [PACKAGE_ROOT, dirname(await ensureTemporal()), dirname(process.execPath)];
  const asNobody = ['setpriv', `--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups'];
  const { stdout } = await execa(
    'unshare',
    ['--mount', 'sh', '-ec', mounts, 'sh', ...folders, ...asNobody, 'sh', '-ec', script],
    {
      cwd: home.folder,
      extendEnv: false,
      env: {
        PATH: `${home.folder}/temporal:${home.folder}/node:/usr/bin:/bin`,
        HOME: home.folder,
        STEELYARD_HOME: home.path,
      },
    },
  );
  expect(stdout).toBe('0\nTotal: 0');
  expect(statSync(home.path)).toMatchObject({ uid: NOBODY, mode: 0o40700 });
  expect(home.processes()).toEqual([]);
});

test('a ledger whose Postgres version is missing is left alone, and the message says what to install', async () => {
  const home = freshHome();
  const data = join(home.path, 'services/postgres');
  mkdirSync(data, { recursive: true });
  writeFileSync(join(data, 'PG_VERSION'), '99\n');
  const env = { PATH: pathOf(home, []), XDG_CACHE_HOME: join(home.folder, 'cache') };
  writeFileSync(join(env.PATH, 'apt-get'), '');
  chmodSync(join(env.PATH, 'apt-get'), 0o755);

  const advice = /needs Postgres 99, which is not installed\. Run `(sudo )?apt-get install postgresql-99`/;
  await expect(use(home, ['postgres'], env).ready).rejects.toThrow(advice);
  expect(readFileSync(join(data, 'PG_VERSION'), 'utf8')).toBe('99\n');

  const { exitCode, stdout } = await home.steelyard(['doctor'], { env });
  expect(stdout).toMatch(advice);
  expect(stdout).toMatch(/lacking +git .*apt-get install git/);
  expect(stdout).toMatch(/lacking +bubblewrap .*apt-get install bubblewrap/);
  expect(exitCode).toBe(1);
});

test('doctor passes a complete host and starts nothing', async () => {
  const home = freshHome();
  const { exitCode, stdout } = await home.steelyard(['doctor']);
  expect(stdout.split('\n').map((line) => line.split(/ +/, 2).join(' '))).toEqual(
    ['node', 'git', 'npm', 'bubblewrap', 'postgres', 'temporal', 'disk'].map((name) => `ok ${name}`),
  );
  expect(exitCode).toBe(0);
  expect(home.processes()).toEqual([]);
});
