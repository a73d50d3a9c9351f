import { expect, test } from 'vitest';
import { isHeld, workerLockPath } from '../../worker/state.ts';
import { eventually, freshHome, kill, shell, use } from './support.ts';

const SERVICES = ['postgres', 'temporal', 'worker'] as const;

test('commands that start at once share one of each service, and the last one stops them', async () => {
  const home = freshHome();
  const users = [['worker'], ['postgres'], ['worker'], ['temporal']].map((needs) => use(home, needs));
  await Promise.all(users.map(({ ready }) => ready));
  const pids = SERVICES.map(home.pidOf);
  const count = (text) => home.processes().filter(({ command }) => command.includes(text)).length;
  expect(['bin/postgres -D', 'start-dev', 'worker --daemon'].map(count)).toEqual([1, 1, 1]);

  await users[0].leave();
  expect(SERVICES.map(home.pidOf)).toEqual(pids);
  await Promise.all([users[2].leave(), users[3].leave()]);
  expect(SERVICES.map(home.pidOf)).toEqual([pids[0], null, null]);
  await users[1].leave();
  expect(home.processes()).toEqual([]);
});

test('kept services stay until down, and a command restarts only the dead ones that it needs', async () => {
  const home = freshHome();
  await use(home, ['worker', 'keep']).leave();
  expect(isHeld(workerLockPath(home.path))).toBe(true);
  const temporal = home.pidOf('temporal');
  const [worker, postgres] = [kill(home, 'worker'), kill(home, 'postgres')];

  await use(home, ['postgres']).leave();
  expect(home.pidOf('postgres')).not.toBe(postgres);
  expect([home.pidOf('temporal'), home.pidOf('worker')]).toEqual([temporal, worker]);
  expect((await home.steelyard(['up'])).exitCode).toBe(0);
  expect(home.pidOf('worker')).not.toBe(worker);

  // What `env` exports names this home's own services.
  await shell(home, 'steelyard up; steelyard down');
  expect(home.processes()).toEqual([]);
});

test('after up --no-worker no command starts a worker, and none stops a foreground one', async () => {
  const home = freshHome();
  await home.steelyard(['up', '--no-worker']);
  await use(home, ['worker']).leave();
  expect(home.pidOf('worker')).toBeNull();

  const foreground = home.spawn(['worker']);
  await eventually(() => isHeld(workerLockPath(home.path)));
  expect((await home.steelyard(['up'])).exitCode).toBe(0);
  await use(home, ['worker']).leave();
  expect(home.pidOf('worker')).toBeNull();
  expect(foreground.exitCode).toBeNull();
});

test("a killed command's worker carries on until the next command that uses it ends", async () => {
  const home = freshHome();
  const killed = use(home, ['worker']);
  await killed.ready;
  const pids = SERVICES.map(home.pidOf);
  killed.child.kill('SIGKILL');
  await killed.child;

  await use(home, ['postgres']).leave();
  expect(SERVICES.map(home.pidOf)).toEqual(pids);
  await use(home, ['worker']).leave();
  expect(home.processes()).toEqual([]);
});

test('Ctrl-C on a command leaves nothing running', async () => {
  const home = freshHome();
  const user = use(home, ['postgres']);
  await user.ready;
  user.child.kill('SIGINT');
  expect((await user.child).signal).toBe('SIGINT');
  await eventually(() => home.processes().length === 0);
  expect(home.pidOf('postgres')).toBeNull();
});

test('a worker that cannot start is reported with its log, and nothing is left', async () => {
  const home = freshHome();
  const sabotage = "if (process.argv.includes('--daemon')) { console.log('no luck'); process.exit(1); }";
  const env = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(sabotage)}` };
  const { exitCode, stderr } = await home.steelyard(['up'], { env });
  expect(stderr).toMatch(/worker service keeps failing.*worker\.log:\nno luck/);
  expect(exitCode).toBe(2);
  expect(home.processes()).toEqual([]);
});
