/** npx tsx bench/scale.ts [slots] [long] [commands] [shapes] */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { FINISH, FIX, say, startHome, tasksNamed } from '../test/support/campaign.ts';
import { median, round } from './figures.ts';

const VIEWS = [
  'campaigns',
  'attempts',
  'tries',
  'responses',
  'pairs',
  'issues',
  'receipts',
  'artifacts',
  'verdicts',
];
const names = (count, letter) => Array.from({ length: count }, (_, index) => `${letter}${index}`);

function megabytes(pid, field, file = 'status') {
  return (
    Number(new RegExp(`^${field}:\\s+(\\d+)`, 'm').exec(readFileSync(`/proc/${pid}/${file}`, 'utf8'))[1]) /
    1024
  );
}

async function seconds(work) {
  const began = performance.now();
  const { exitCode, stderr } = await work();
  if (exitCode !== 0) throw new Error(stderr);
  return (performance.now() - began) / 1000;
}

/** From the first agent's start to the last one's end, the share of slot time in which an agent ran. */
async function slots(home) {
  const campaign = home.campaign({
    name: 'slots',
    agent: `sleep 10; ${FIX}; ${FINISH}`,
    samples: 320,
    concurrency: 64,
  });
  const before = megabytes(home.pidOf('worker'), 'VmRSS');
  const running = seconds(() => home.run(campaign));
  await sleep(9000);
  const ours = home.strays();
  const tries = ours.filter(({ command }) => command.includes('runner.cjs')).length;
  const perTry = (field) =>
    (ours.reduce((sum, { pid }) => sum + megabytes(pid, field, 'smaps_rollup'), 0) +
      megabytes(home.pidOf('worker'), 'VmRSS') -
      before) /
    tries;
  const memory = {
    'running tries': tries,
    'RSS per try, MiB': round(perTry('Rss')),
    'PSS per try, MiB': round(perTry('Pss')),
  };
  await running;
  const [{ busy }] = await home.query(
    `select 100 * sum(agent_ms) / 64 / extract(epoch from max(ended_at) - min(started_at)) / 1000 as busy from tries where campaign = 'slots'`,
  );
  console.table({ 'slots busy, %': round(busy), ...memory });
}

async function long(home) {
  const rows = [];
  for (const attempts of [1000, 10_000]) {
    const campaign = home.campaign({
      name: `long${attempts}`,
      samples: attempts / 2,
      concurrency: 4,
      budget: { tokens: 1e12 },
    });
    const took = await seconds(() => home.run(campaign));
    const runs = JSON.parse(
      (await home.shell(`temporal workflow list --query 'WorkflowId="${campaign.name}"' --output json`))
        .stdout,
    );
    rows.push({
      attempts,
      'ms per attempt': round((1000 * took) / attempts),
      'worker peak, MiB': round(megabytes(home.pidOf('worker'), 'VmHWM')),
      'longest history': Math.max(...runs.map(({ historyLength = 0 }) => Number(historyLength))),
    });
  }
  console.table(rows);
  console.table({ long10000: await timeReading(home, 'long10000', ['--sample', '7', '--arm', 'a']) });
}

async function commands(home) {
  await home.run(home.campaign({ name: 'small', samples: 5 }));
  const runs = {
    'node -e 0': () => execa(process.execPath, ['-e', '0'], { env: home.env, extendEnv: false }),
    '--help': () => home.steelyard(['--help']),
    status: () => home.steelyard(['status', 'small']),
    sql: () => home.steelyard(['sql', 'select count(*) from attempts']),
  };
  const times = Object.fromEntries(Object.keys(runs).map((name) => [name, []]));
  for (let turn = 0; turn < 31; turn++)
    for (const name in runs) times[name].push(1000 * (await seconds(runs[name])));
  const rowOf = (list) => ({
    ms: round(median(list)),
    ratio: round(median(list) / median(times['node -e 0'])),
  });
  console.table(Object.fromEntries(Object.entries(times).map(([name, list]) => [name, rowOf(list)])));
}

/** Seconds for each command that reads a campaign, and for every column of each view. */
async function timeReading(home, name, which) {
  const out = (file) => ['--output', join(home.folder, `${name}.${file}`)];
  const lines = {
    status: ['status', name],
    show: ['show', name, ...which],
    report: ['report', name],
    ...Object.fromEntries(
      ['json', 'md', 'csv', 'html'].map((format) => [`report ${format}`, ['report', name, ...out(format)]]),
    ),
    export: ['export', name, ...out('tar.gz')],
    import: ['import', out('tar.gz')[1], '--name', `${name}-copy`],
  };
  const row = {};
  for (const [label, args] of Object.entries(lines))
    row[label] = round(await seconds(() => home.steelyard(args)));
  const views = {};
  for (const view of VIEWS) {
    views[view] = await seconds(() =>
      home.shell(`psql "$DATABASE_URL" -Ato /dev/null -c "select * from ${view} where campaign = '${name}'"`),
    );
  }
  const [slowest, took] = Object.entries(views).sort((a, b) => b[1] - a[1])[0];
  row['slowest view'] = `${round(took)} ${slowest}`;
  row.delete = round(await seconds(() => home.steelyard(['delete', `${name}-copy`, '--yes'])));
  return row;
}

async function shapes(home) {
  const item = {
    id: '1',
    type: 'command_execution',
    command: 'make',
    aggregated_output: 'warning '.repeat(500),
    exit_code: 0,
    status: 'completed',
  };
  const SHAPES = {
    small: { samples: 2 },
    tasks: {
      tasks: Object.fromEntries(
        names(100, 't').map((name) => [
          name,
          tasksNamed([name], { verify: { run: `grep -q fixed state.txt # ${name}` } })[name],
        ]),
      ),
    },
    arms: { arms: { a: {}, ...Object.fromEntries(names(49, 'a').map((name) => [name, {}])) }, samples: 4 },
    transcripts: {
      samples: 2,
      agent: `yes "$(${say({ type: 'item.completed', item })})" | head -n 12000; ${FIX}; ${FINISH}`,
    },
    modules: {
      samples: 10,
      corpus: { '.gitignore': 'node_modules\n' },
      setup:
        'mkdir node_modules; cd node_modules; for p in $(seq 2000); do mkdir $p; for f in $(seq 50); do echo $p $f > $p/$f.js; done; done',
    },
  };
  const table = {};
  for (const [name, shape] of Object.entries(SHAPES)) {
    const campaign = home.campaign({ name: `shape-${name}`, concurrency: 2, ...shape });
    const time = async (...args) => round(await seconds(() => home.steelyard(args)));
    const row = {
      plan: await time('plan', campaign.file),
      check: await time('check', campaign.file),
      run: await time('run', campaign.file, '--yes'),
      attempts: campaign.launches().length,
      regrade: await time('regrade', campaign.name),
      ...(await timeReading(home, campaign.name, [
        '--task',
        Object.keys(campaign.spec.tasks)[0],
        '--arm',
        'a',
        '--sample',
        '1',
      ])),
    };
    for (const [label, value] of Object.entries(row)) (table[label] ??= {})[name] = value;
  }
  console.table(table);
}

const PARTS = { slots, long, commands, shapes };
for (const part of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) {
  const home = await startHome();
  await PARTS[part](home).finally(home.close);
}
