import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { temporalSettings } from '../../worker/connection.ts';
import { makeHome } from '../support/home.ts';
import { freshHome, listen, shell, use } from './support.ts';

const server = makeHome();
let env: { DATABASE_URL: string; TEMPORAL_ADDRESS: string };

beforeAll(async () => {
  await server.steelyard(['up', '--no-worker']);
  const [DATABASE_URL, TEMPORAL_ADDRESS] = (
    await shell(server, 'echo "$DATABASE_URL $TEMPORAL_ADDRESS"')
  ).split(' ');
  env = { DATABASE_URL, TEMPORAL_ADDRESS };
});
afterAll(server.close);

test('two homes share nothing', async () => {
  const home = freshHome();
  await shell(server, `psql "$DATABASE_URL" -c 'create table mine ()'`);
  await shell(server, 'temporal workflow start --type idle --task-queue nobody');
  const user = use(home, ['temporal']);
  await user.ready;
  const look = `psql "$DATABASE_URL" -Atc "select to_regclass('mine') is null"; temporal workflow count`;
  expect(await shell(home, look)).toBe('t\nTotal: 0');
  await user.leave();
  expect(await shell(server, look)).toBe('f\nTotal: 1');
});

test('with external services only the worker starts, and it serves no others', async () => {
  const home = freshHome();
  expect(await home.steelyard(['up'], { env })).toMatchObject({ exitCode: 0 });
  expect(home.processes().map(({ pid }) => pid)).toEqual([home.pidOf('worker')]);
  expect((await home.steelyard(['doctor'], { env })).stdout).toMatch(
    /ok +postgres .*DATABASE_URL\nok +temporal +namespace/,
  );

  const other = await home.steelyard(['up']);
  expect(other.stderr).toContain('was started with another DATABASE_URL');
  expect(other.exitCode).toBe(2);
  await home.steelyard(['down'], { env });
  expect(home.processes()).toEqual([]);
  expect(await shell(server, `psql "$DATABASE_URL" -Atc 'select 1'`)).toBe('1');
});

test('a service that cannot be used is named, without its password', async () => {
  const home = freshHome();
  const { port } = await listen();
  const cases = [
    [
      { DATABASE_URL: `postgresql://me:hunter2@127.0.0.1:${port}/db` },
      "Can't use the Postgres that DATABASE_URL names",
    ],
    [{ DATABASE_URL: `mysql://me:hunter2@127.0.0.1:${port}/db` }, 'must start with postgresql://'],
    [{ TEMPORAL_ADDRESS: `127.0.0.1:${port}` }, `the Temporal server at 127.0.0.1:${port}`],
    [{ TEMPORAL_NAMESPACE: 'absent' }, "Can't use namespace absent"],
    [{ TEMPORAL_ADDRESS: '', TEMPORAL_API_KEY: 'hunter2' }, 'Set TEMPORAL_ADDRESS'],
    [
      { TEMPORAL_PROFILE: 'absent', TEMPORAL_CONFIG_FILE: join(home.folder, 'none') },
      "Profile 'absent' not found",
    ],
  ] as const;
  for (const [wrong, message] of cases) {
    const { exitCode, stderr } = await home.steelyard(['up', '--no-worker'], { env: { ...env, ...wrong } });
    expect(stderr).toContain(message);
    expect(stderr).not.toMatch(/hunter2|\n +at /);
    expect(exitCode).toBe(2);
  }
  expect(home.processes()).toEqual([]);
});

test('a Temporal profile gives the address, namespace, TLS and key, once a variable asks for it', async () => {
  const home = freshHome();
  const address = `127.0.0.1:${(await listen()).port}`;
  mkdirSync(join(home.folder, '.config/temporalio'), { recursive: true });
  writeFileSync(
    join(home.folder, '.config/temporalio/temporal.toml'),
    `[profile.default]\naddress = "${address}"\nnamespace = "lab"\napi_key = "invented"\n`,
  );
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of Object.keys(process.env)) if (/^(TEMPORAL|XDG)_/.test(name)) vi.stubEnv(name, undefined);
  vi.stubEnv('HOME', home.folder);
  expect(temporalSettings(home.path).namespace).toBe('default');
  vi.stubEnv('TEMPORAL_PROFILE', 'default');
  expect(temporalSettings(home.path)).toEqual({
    namespace: 'lab',
    connectionOptions: { address, apiKey: 'invented', tls: true },
  });
});
