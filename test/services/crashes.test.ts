import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, freshHome, kill, listen, shell, use } from './support.ts';

const psql = (query) => `psql "$DATABASE_URL" -Atqc "${query}"`;

test('a follower revives each killed service, and their data is still there', async () => {
  const home = freshHome();
  const user = use(home, ['worker']);
  await user.ready;
  await shell(home, psql('create table kept as select 7 as n'));
  await shell(home, 'temporal workflow start --type idle --task-queue nobody --workflow-id kept');
  // A backend that never looks up from its work outlives the postmaster.
  const busy = shell(home, psql('do \\$\\$ begin loop end loop; end \\$\\$')).catch(() => 'ended');
  await eventually(() => home.processes().some(({ command }) => command.endsWith('[local] DO')));

  const services = ['postgres', 'temporal', 'worker'] as const;
  const pids = services.map((service) => kill(home, service));
  await eventually(() => services.every((service) => ![null, ...pids].includes(home.pidOf(service))));
  await use(home, ['worker']).leave();
  expect(await busy).toBe('ended');
  expect(await shell(home, psql('select n from kept'))).toBe('7');
  expect(await shell(home, 'temporal workflow describe --workflow-id kept -o json')).toContain('RUNNING');
  await user.leave();
  expect(home.processes()).toEqual([]);
});

test('a first start survives kills during initdb and while the Temporal store is made', async () => {
  const home = freshHome();
  const exists = (file) => existsSync(join(home.path, 'services', file));
  const user = use(home, ['temporal']);
  await Promise.all([
    eventually(() => exists('postgres.draft/PG_VERSION')).then(() => kill(home, 'postgres')),
    eventually(() => exists('temporal/store.db')).then(() => kill(home, 'temporal')),
  ]);
  await user.ready;
  // The command may have seen Temporal ready just before the kill.
  await use(home, ['temporal']).leave();
  expect(await shell(home, `${psql('select count(*) from campaigns')}; temporal workflow count`)).toBe(
    '0\nTotal: 0',
  );
});

test('a command killed during initdb does not hinder the next', async () => {
  const home = freshHome();
  const first = use(home, ['postgres']);
  await eventually(() => home.pidOf('postgres'));
  first.child.kill('SIGKILL');
  await use(home, ['postgres']).leave();
  expect(home.processes()).toEqual([]);
});

test('after a reboot, with the pids and the port in other hands and the Temporal store gone', async () => {
  const home = freshHome();
  const file = (name) => join(home.path, 'services', name);
  await home.steelyard(['up']);
  const address = await shell(home, 'echo $TEMPORAL_ADDRESS');
  const postmaster = readFileSync(file('postgres/postmaster.pid'), 'utf8');
  for (const service of ['worker', 'temporal', 'postgres'] as const) kill(home, service);
  await eventually(() => home.processes().length === 0);

  const bystander = execa('sleep', ['600'], { reject: false });
  onTestFinished(() => void bystander.kill());
  for (const name of ['postgres', 'temporal', 'worker'])
    writeFileSync(file(`${name}.pid`), `${bystander.pid}\n`);
  for (const name of ['postmaster.pid', '.s.PGSQL.5432.lock']) {
    writeFileSync(file(`postgres/${name}`), postmaster.replace(/^\d+/, String(bystander.pid)));
  }
  rmSync(file('temporal/store.db'));
  const stranger = await listen(Number(address.split(':')[1]));

  // The shell still holds the old address.
  const env = { TEMPORAL_ADDRESS: address };
  expect(await home.steelyard(['up'], { env })).toMatchObject({ exitCode: 0 });
  expect(await shell(home, `${psql('select 1')}; temporal workflow count`, env)).toBe('1\nTotal: 0');
  await home.steelyard(['down']);
  expect(home.processes()).toEqual([]);
  expect(stranger.calls).toBe(0);
  expect([bystander.exitCode, bystander.signalCode]).toEqual([null, null]);
});
