/** Kills the worker, Temporal and Postgres while the real Codex CLI works, and counts launches at the provider. */
import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { CODEX, FIX, startHome, until } from '../test/support/campaign.ts';
import { startProvider } from '../test/support/provider.ts';

const VICTIMS = ['worker', 'temporal', 'postgres'];
const LEDGER_STEPS = {
  'block opened': `update on ledger.blocks @ when (new.state = 'open')`,
  'try claimed': 'insert on ledger.tries @',
  'try recorded': `update on ledger.tries @ when (new.stage = 'recorded')`,
  'try judged': `update on ledger.tries @ when (new.stage = 'judged')`,
  'block closed': `update on ledger.blocks @ when (new.state = 'done')`,
};
const WRITES = Object.keys(LEDGER_STEPS).flatMap((step) => [
  `${step}, mid-transaction`,
  `${step}, at commit`,
]);
const BOUNDARIES = [...WRITES, 'runner spawned', 'request in flight', 'agent ended', 'verifier running'];

/** Holds the armed write for a moment, where `pg_stat_activity` shows it. The product knows nothing of this. */
const TRAPS = `
  create table public.armed (boundary text);
  create function public.hold() returns trigger language plpgsql as $$ begin
    if exists (select from public.armed where boundary = tg_argv[0]) then perform pg_sleep(0.5); end if;
    return null;
  end $$;
  ${Object.entries(LEDGER_STEPS)
    .flatMap(([step, event]) =>
      Object.entries({ 'mid-transaction': 'immediate', 'at commit': 'deferred' }).map(
        ([moment, mode]) => `create constraint trigger "${step}, ${moment}"
          after ${event.replace('@', `initially ${mode} for each row`)} execute function public.hold('${step}, ${moment}');`,
      ),
    )
    .join('\n')}`;

export async function runChaos({ kills: wanted, seed, attempts = 24, log = (_line: string) => {} }) {
  const draws = fc.sample(fc.noBias(fc.nat(1e6)), { seed, numRuns: 20 * wanted + 1000 });
  const draw = (below) => draws.pop() % below;
  const aimed = BOUNDARIES.flatMap((boundary) =>
    VICTIMS.map((victim) => ({ boundary, victim, order: draw(1e6) })),
  ).sort((a, b) => a.order - b.order);
  const home = await startHome();
  const provider = await startProvider({ moves: [{ shell: FIX }, { answer: 'done' }], delayMs: 150 });
  const campaigns = [];
  let hit = 0;
  let kills = 0;

  const ask = (text, ...values) => until(() => home.query(text, ...values).catch(() => null), text);
  const spooled = (part) =>
    existsSync(join(home.path, 'tries'))
      ? readdirSync(join(home.path, 'tries')).filter((id) => existsSync(join(home.path, 'tries', id, part)))
      : [];
  const isOver = async () => (await ask(`select from campaigns where state <> 'finished'`)).length === 0;

  async function startCampaign() {
    const name = `chaos${campaigns.length}`;
    const campaign = home.campaign({
      name,
      concurrency: 2,
      engines: { codex: { ...CODEX, base_url: provider.url } },
    });
    const verify = { run: `touch ${campaign.shared}/verifying; sleep 0.1; grep -q fixed state.txt` };
    const tasks = Array.from({ length: attempts / 2 }, (_, index) => [
      `t${index}`,
      { prompt: `TASK(${name} t${index})`, verify },
    ]);
    campaign.write({
      tasks: Object.fromEntries(tasks),
      arms: { a: { instructions: 'ARM(a)' }, b: { instructions: 'ARM(b)' } },
    });
    const { exitCode, stderr } = await home.run(campaign, '--detach');
    if (exitCode !== 0) throw new Error(stderr);
    campaigns.push(campaign);
  }

  /** False if the campaign ended first. */
  async function reach(boundary) {
    const spawned = spooled('crash');
    const requests = provider.requests.length;
    rmSync(join(campaigns.at(-1).shared, 'verifying'), { force: true });
    await ask('insert into public.armed values ($1)', boundary);
    const isReached =
      {
        'runner spawned': () => spooled('crash').some((id) => !spawned.includes(id)),
        'request in flight': () => provider.requests.length > requests,
        'agent ended': () =>
          spooled('result').some(
            (id) => statSync(join(home.path, 'tries', id, 'result'), { throwIfNoEntry: false })?.size,
          ),
        'verifier running': () => campaigns.at(-1).has('verifying'),
      }[boundary] ??
      (async () => (await ask(`select from pg_stat_activity where wait_event = 'PgSleep'`)).length > 0);
    for (let polls = 1; !(await isReached()); polls++) {
      if (polls % 100 === 0 && (await isOver())) return false;
      if (polls > 30_000) throw new Error(`The campaign is stuck before: ${boundary}`);
      await sleep(4);
    }
    return true;
  }

  try {
    await home.query(TRAPS);
    while (kills < wanted) {
      if (await isOver()) await startCampaign();
      const target = (kills % 2 === 0 && aimed[hit]) || { boundary: null, victim: VICTIMS[draw(3)] };
      const reached = target.boundary ? await reach(target.boundary) : await sleep(draw(4000), true);
      if (reached) {
        home.kill(target.victim);
        kills++;
        if (target.boundary) hit++;
        log(`${kills}: ${target.victim} at ${target.boundary ?? 'random'}`);
        await sleep(draw(1500));
        await home.restart();
      }
      await ask('delete from public.armed');
    }
    await until(isOver, 'the last campaign', 300_000);

    return { kills, boundaries_hit: `${hit} of ${aimed.length}`, ...(await tally(home, provider)) };
  } finally {
    await Promise.all([home.close(), provider.close()]);
  }
}

async function tally(home, provider) {
  const launches = new Map();
  for (const { text, conversation } of provider.requests) {
    const cell = `${/TASK\((.*?)\)/.exec(text)[1]} ${/ARM\((.*?)\)/.exec(text)[1]}`;
    launches.set(cell, (launches.get(cell) ?? new Set()).add(conversation));
  }
  const attempts = await home.query('select campaign, task, arm, outcome, total_tokens from attempts');
  const [{ tokens }] = await home.query('select sum(total_tokens) as tokens from responses');
  await home.steelyard(['down']);
  return {
    attempts: attempts.length,
    repeated: [...launches.values()].reduce((sum, { size }) => sum + size - 1, 0),
    lost: attempts.filter(
      (row) => row.total_tokens === null || !launches.has(`${row.campaign} ${row.task} ${row.arm}`),
    ).length,
    unsolved: attempts.filter(({ outcome }) => outcome !== 'solved').length,
    strays: home.processes().length,
    ledger_tokens: tokens,
    served_tokens: provider
      .served()
      .reduce((sum, { usage }) => sum + usage.input_tokens + usage.output_tokens, 0),
  };
}
