/** Which blocks are open, and the money they hold. Callers hold the campaign's lock. */
import { roomForTries } from '../campaign/budget.ts';
import type { OpenBlock } from '../campaign/control.ts';
import { frozenOf, type CampaignRow } from './campaigns.ts';
import { ALIVE } from './hosts.ts';
import { one, rows, type Sql } from './ledger.ts';

/** For a query that calls the attempts table `a`: it has a try that is still to be recorded or judged. */
export const HAS_LIVE_TRY = `exists (select from ledger.tries t where t.id = a.try_id and t.stage <> 'judged' and not t.abandoned)`;
const NEEDS_MONEY = `a.outcome = 'pending' and not a.reserved and not ${HAS_LIVE_TRY}`;
const NO_LIMIT = 2 ** 30;

export async function room(sql: Sql, campaign: CampaignRow): Promise<number> {
  if (campaign.budget_usd === null && campaign.budget_tokens === null) return NO_LIMIT;
  const { count } = await one<{ count: number }>(
    sql,
    'select count(*) from ledger.attempts where campaign_id = $1 and reserved',
    [campaign.id],
  );
  const budget = { usd: campaign.budget_usd, tokens: campaign.budget_tokens };
  const charged = { usd: campaign.charged_usd, tokens: campaign.charged_tokens };
  return Math.min(
    NO_LIMIT,
    roomForTries(budget, charged, (await frozenOf(sql, campaign)).per_attempt, count),
  );
}

export function openBlocks(
  sql: Sql,
  campaign: CampaignRow,
): Promise<(OpenBlock & { alive: boolean; started: boolean })[]> {
  return rows(
    sql,
    `select b.id, b.host, ${ALIVE} as alive,
       exists (select from ledger.attempts a where a.block_id = b.id and a.tries > 0) as started
     from ledger.blocks b join ledger.hosts h on h.id = b.host where b.campaign_id = $1 and b.state = 'open' order by b.id`,
    [campaign.id],
  );
}

/** Opens a block for each of `hosts`, as far as the budget goes.
 * Each reserves all its arms' caps, so no pair is left half paid. */
export async function openNextBlocks(
  sql: Sql,
  campaign: CampaignRow,
  hosts: string[],
  lastRound: number,
): Promise<OpenBlock[]> {
  let left = await room(sql, campaign);
  const candidates = await rows<{ id: number; need: number }>(
    sql,
    `select b.id, need from ledger.blocks b,
       lateral (select count(*) as need from ledger.attempts a where a.block_id = b.id and ${NEEDS_MONEY}) needed
     where b.campaign_id = $1 and b.state = 'todo' and b.sample <= $2 and need <= $3
       and (b.host is null or b.host in (select id from ledger.hosts h where ${ALIVE}))
     order by b.id limit $4`,
    [campaign.id, lastRound, left, hosts.length],
  );
  const ids = candidates.filter(({ need }) => (left -= need) >= 0).map(({ id }) => id);
  if (ids.length === 0) return [];
  return rows(
    sql,
    `with reserve as (update ledger.attempts a set reserved = true where a.block_id = any($1) and ${NEEDS_MONEY})
     update ledger.blocks set state = 'open', host = coalesce(host, ($2::text[])[array_position($1, id)])
     where id = any($1) returning id, host`,
    [ids, hosts],
  );
}

/** Frees the block's slot and its unused reservations. Once it has had a try, it keeps its host. */
export async function closeBlock(sql: Sql, blockId: number): Promise<void> {
  await sql.query(
    `with released as (
       update ledger.attempts a set reserved = reserved and ${HAS_LIVE_TRY},
         outcome = case outcome when 'running' then 'pending' else outcome end
       where a.block_id = $1 and (reserved or outcome = 'running')
     )
     update ledger.blocks set (state, host) = (
       select case when bool_or(outcome in ('pending', 'running')) then 'todo' else 'done' end,
         case when bool_or(tries > 0) then host end
       from ledger.attempts where block_id = $1
     ) where id = $1`,
    [blockId],
  );
}

/** The earliest round with a block still to run, or null if there is none. */
export async function firstRoundToDo(sql: Sql, campaign: CampaignRow): Promise<number | null> {
  const [first] = await rows<{ sample: number }>(
    sql,
    `select sample from ledger.blocks where campaign_id = $1 and state = 'todo' order by id limit 1`,
    [campaign.id],
  );
  return first?.sample ?? null;
}

export async function recordLook(
  sql: Sql,
  campaign: CampaignRow,
  round: number,
  stop: { reason: string } | null,
): Promise<void> {
  await sql.query('update ledger.campaigns set looked_round = $2, stopped = $3 where id = $1', [
    campaign.id,
    round,
    stop && JSON.stringify(stop),
  ]);
  Object.assign(campaign, { looked_round: round, stopped_early: stop !== null });
  if (!stop) return;
  await sql.query(
    `with unneeded as (update ledger.blocks set state = 'done' where campaign_id = $1 and state = 'todo')
     update ledger.attempts set outcome = 'skipped', reason = $2 where campaign_id = $1 and outcome = 'pending'`,
    [campaign.id, stop.reason],
  );
}
