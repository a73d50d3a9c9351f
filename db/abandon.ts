import { setTimeout as sleep } from 'node:timers/promises';
import { closeBlock } from './blocks.ts';
import { frozenOf, getCampaign, withCampaign, type CampaignRow } from './campaigns.ts';
import { ALIVE, LOST_AFTER_MS } from './hosts.ts';
import { rows, type Ledger, type Sql } from './ledger.ts';

/** Stops waiting for the hosts that are lost, and says how many tries that gave up. */
export async function abandonHosts(ledger: Ledger, name: string): Promise<number> {
  await getCampaign(ledger, name);
  // A worker that has only just started, or found Postgres again, must get to show that it is alive.
  await sleep(LOST_AFTER_MS);
  return withCampaign(ledger, name, abandon);
}

/** A claimed try's usage is unknown until its host is back, so it is charged at its reservation. */
async function abandon(sql: Sql, campaign: CampaignRow): Promise<number> {
  const { per_attempt: cap, retries } = await frozenOf(sql, campaign);
  const blocks = await rows<{ id: number }>(
    sql,
    `select b.id from ledger.blocks b join ledger.hosts h on h.id = b.host where b.campaign_id = $1 and not ${ALIVE}`,
    [campaign.id],
  );
  const ids = blocks.map(({ id }) => id);
  const abandoned = await rows(
    sql,
    `with abandoned as (
       update ledger.tries t
       set abandoned = true, outcome = 'error', reason = 'its host was abandoned', charged_usd = $3, charged_tokens = $4
       from ledger.attempts a where a.block_id = any($2) and t.id = a.try_id and t.stage = 'claimed' and not t.abandoned
       returning a.id, t.charged_usd as usd, t.charged_tokens as tokens
     ), freed as (
       update ledger.attempts set outcome = 'pending', reserved = false, tries_left = $5 where id in (select id from abandoned)
     ), charged as (
       update ledger.campaigns set charged_usd = charged_usd + (select coalesce(sum(usd), 0) from abandoned),
         charged_tokens = charged_tokens + (select coalesce(sum(tokens), 0) from abandoned) where id = $1
     )
     select from abandoned`,
    [campaign.id, ids, cap.usd ?? 0, Math.ceil(cap.tokens ?? 0), retries + 1],
  );
  for (const id of ids) await closeBlock(sql, id);
  await sql.query('update ledger.blocks set host = null where id = any($1)', [ids]);
  return abandoned.length;
}
