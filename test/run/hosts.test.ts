/** Two hosts in network namespaces of their own, joined only through a third that carries Temporal and Postgres. */
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { execa } from 'execa';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { onPath } from '../../activities/host/programs.ts';
import { FINISH, FIX, startHome, tasksNamed, until } from '../support/campaign.ts';
import { MAIN, makeHome } from '../support/home.ts';

const ip = (words) => execFileSync('ip', words.split(' '));
const HUB = `steelyard-${process.pid}`;
const NAMES = ['t1', 't2', 't3', 't4', 't5', 't6'];
const agent = `until [ -e $SHARED/go ]; do sleep 0.05; done; ${FIX}; ${FINISH}`;

describe.runIf(process.getuid() === 0 && onPath('ip'))('two hosts', () => {
  let home;
  let hosts;
  let relay;
  let temporal;

  beforeAll(async () => {
    home = await startHome({ up: ['--no-worker'] });
    const database = new pg.Client(home.databaseUrl);
    const port = Number((await home.shell('echo ${TEMPORAL_ADDRESS#*:}')).stdout);
    const socket = join(home.folder, 'temporal.sock');
    temporal = createServer((client) =>
      pipeline(client, connect(port, '127.0.0.1'), client, () => {}),
    ).listen(socket);
    ip(`netns add ${HUB}`);
    const sockets = ['5432', `${database.host}/.s.PGSQL.${database.port}`, '7233', socket];
    relay = execa(
      'ip',
      ['netns', 'exec', HUB, process.execPath, join(import.meta.dirname, 'relay.js'), ...sockets],
      { reject: false },
    );

    hosts = [1, 2].map((number) => {
      const own = makeHome();
      const space = `${HUB}-${number}`;
      ip(`netns add ${space}`);
      ip(`-n ${HUB} link add to${number} type veth peer name hub netns ${space}`);
      ip(`-n ${HUB} address add 10.77.${number}.1/24 dev to${number}`);
      ip(`-n ${space} address add 10.77.${number}.2/24 dev hub`);
      ip(`-n ${space} link set hub up`);
      const env = {
        ...own.env,
        DATABASE_URL: `postgres://${database.user}:${database.password}@10.77.${number}.1/${database.database}`,
        TEMPORAL_ADDRESS: `10.77.${number}.1:7233`,
      };
      const host = {
        own,
        id: () => readFileSync(join(own.path, 'host-id'), 'utf8'),
        link: (state) => ip(`-n ${HUB} link set to${number} ${state}`),
        start: () =>
          void (host.worker = execa('ip', ['netns', 'exec', space, process.execPath, MAIN, 'worker'], {
            env,
            extendEnv: false,
            reject: false,
          })),
        close: () => own.close().finally(() => ip(`netns delete ${space}`)),
      };
      host.link('up');
      return host;
    });
    await until(() => execFileSync('ip', ['netns', 'exec', HUB, 'ss', '-ltn']).includes(':7233'));
    for (const host of hosts) host.start();
    await until(async () => (await home.query('select from ledger.hosts')).length === 2);
  });

  afterAll(async () => {
    for (const child of [relay, ...hosts.map(({ worker }) => worker)]) child.kill('SIGKILL');
    temporal.close();
    await Promise.all([home, ...hosts].map((one) => one.close()));
    ip(`netns delete ${HUB}`);
  });

  /** Leaves a try running on each host. */
  async function startOnBoth(name) {
    const campaign = home.campaign({ name, agent, concurrency: 2, tasks: tasksNamed(NAMES) });
    await home.run(campaign, '--detach');
    await until(() => campaign.launches().length === 2);
    expect((await home.tries(campaign)).map(({ host }) => host).sort()).toEqual(
      hosts.map(({ id }) => id()).sort(),
    );
    return campaign;
  }
  const restIsDone = (campaign) =>
    until(
      async () => (await home.attempts(campaign)).filter(({ outcome }) => outcome === 'solved').length === 10,
    );

  test('a claimed try waits out a partition while the rest goes on', async () => {
    const campaign = await startOnBoth('parted');
    hosts[1].link('down');
    campaign.touch('go');
    await restIsDone(campaign);
    await until(async () => (await home.steelyard(['status', 'parted'])).stdout.includes('--abandon-host'));
    hosts[1].link('up');
    expect((await home.steelyard(['wait', 'parted'])).exitCode).toBe(0);
    expect(campaign.launches().sort()).toEqual(NAMES.flatMap((task) => [`${task} a`, `${task} b`]));
    expect(
      await home.query(
        `select task from tries where campaign = 'parted' group by task having count(distinct host) > 1`,
      ),
    ).toEqual([]);
  });

  test('a lost host is abandoned on request, and its late result is kept as spend', async () => {
    const campaign = await startOnBoth('lost');
    hosts[1].worker.kill('SIGKILL');
    campaign.touch('go');
    await restIsDone(campaign);
    await until(async () => (await home.steelyard(['status', 'lost'])).stdout.includes('--abandon-host'));
    const { exitCode, stderr } = await home.steelyard(['resume', 'lost', '--abandon-host']);
    expect([exitCode, stderr]).toEqual([0, expect.stringContaining('may pay twice')]);
    expect(campaign.launches()).toHaveLength(13);
    expect((await home.status(campaign)).spent_tokens).toBe(12 * 120 + 1e6);

    hosts[1].start();
    await until(async () => (await home.status(campaign)).spent_tokens === 13 * 120);
    expect((await home.tries(campaign)).filter(({ abandoned }) => abandoned)).toMatchObject([
      { outcome: 'error', scored: false, total_tokens: 120 },
    ]);
  });
});
