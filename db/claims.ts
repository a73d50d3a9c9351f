/** The way to a launch. A try is claimed here before it starts, which is what bounds the launches. */
import { closeBlock, room } from './blocks.ts';
import { frozenOf, withCampaign, type CampaignRow } from './campaigns.ts';
import type { Frozen } from '../campaign/frozen.ts';
import { rows, type Ledger, type Sql } from './ledger.ts';

export interface Cell {
  engine: string;
  task: string;
  arm: string;
  sample: number;
}

export interface Turn extends Cell {
  campaign: CampaignRow;
  frozen: Frozen;
  attempt_id: number;
  /** The try that is under way, if there is one. */
  try_id: string | null;
  stage: 'claimed' | 'recorded' | null;
}

export interface BlockRef {
  campaign: string;
  block: number;
}

/** The attempt of a block whose turn it is. With none left that may run, the block is closed. */
export async function nextTurn(
  sql: Sql,
  campaign: CampaignRow,
  blockId: number,
  host: string,
): Promise<Turn | null> {
  const waiting = await rows<Omit<Turn, 'campaign' | 'frozen'> & { outcome: string; reserved: boolean }>(
    sql,
    `select a.id as attempt_id, a.engine, a.task, a.arm, a.sample, a.outcome, a.reserved, t.id as try_id, t.stage
     from ledger.blocks b
     join ledger.attempts a on a.block_id = b.id
     left join ledger.tries t on t.id = a.try_id and t.stage <> 'judged' and not t.abandoned
     where b.id = $1 and b.state = 'open' and b.host = $2 order by t.id is null, a.position`,
    [blockId, host],
  );
  if (waiting.length === 0) return null; // no longer this host's
  for (const { outcome, reserved, ...turn } of waiting) {
    if (outcome !== 'pending' && outcome !== 'running') continue;
    if (turn.try_id) {
      if (outcome === 'pending')
        await sql.query(`update ledger.attempts set outcome = 'running' where id = $1`, [turn.attempt_id]);
    } else if (campaign.state !== 'running' || isSpent(campaign)) {
      break;
    } else if (!reserved) {
      // A further try reserves again, or stays pending.
      if ((await room(sql, campaign)) < 1) continue;
      await sql.query('update ledger.attempts set reserved = true where id = $1', [turn.attempt_id]);
    }
    return { ...turn, campaign, frozen: await frozenOf(sql, campaign) };
  }
  await closeBlock(sql, blockId);
  return null;
}

/** Tries that passed their caps can use up what was reserved for the rest of their block. */
function isSpent({ budget_usd, budget_tokens, charged_usd, charged_tokens }: CampaignRow): boolean {
  return charged_usd >= (budget_usd ?? Infinity) || charged_tokens >= (budget_tokens ?? Infinity);
}

export function takeTurn(ledger: Ledger, { campaign, block }: BlockRef, host: string): Promise<Turn | null> {
  return withCampaign(ledger, campaign, (sql, row) => nextTurn(sql, row, block, host));
}

/** Null where a pause, a back-off or the loss of the block came first. */
export async function claimTry(ledger: Ledger, turn: Turn, host: string): Promise<string | null> {
  const [claimed] = await withCampaign(ledger, turn.campaign.name, async (sql, campaign) => {
    if (campaign.state !== 'running' || campaign.back_off_ms > 0) return [];
    return rows<{ id: string }>(
      sql,
      `with attempt as (
         update ledger.attempts a
         set outcome = 'running', reason = null, tries = tries + 1, tries_left = tries_left - 1, try_id = gen_random_uuid()
         from ledger.blocks b
         where a.id = $1 and a.outcome = 'pending' and a.reserved and a.tries_left > 0
           and b.id = a.block_id and b.state = 'open' and b.host = $2
         returning a.id, a.try_id, a.tries
       )
       insert into ledger.tries (id, attempt_id, number, host) select try_id, id, tries, $2 from attempt returning id`,
      [turn.attempt_id, host],
    );
  });
  return claimed?.id ?? null;
}

/** Only the ledger ends a runner: a worker that shuts down cancels its activities too. */
export async function isCalledOff(sql: Sql, tryId: string): Promise<boolean> {
  const wanted = await rows(
    sql,
    'select from ledger.tries where id = $1 and not abandoned and not cancelled',
    [tryId],
  );
  return wanted.length === 0;
}

/** The tries that this host may have launched and hasn't recorded. */
export function claimedBy(
  sql: Sql,
  host: string,
): Promise<(Cell & BlockRef & { try_id: string; abandoned: boolean })[]> {
  return rows(
    sql,
    `select t.id as try_id, t.abandoned, c.name as campaign, a.block_id as block, a.engine, a.task, a.arm, a.sample
     from ledger.tries t join ledger.attempts a on a.id = t.attempt_id join ledger.campaigns c on c.id = a.campaign_id
     where t.host = $1 and t.stage = 'claimed'`,
    [host],
  );
}

export async function recordedAmong(sql: Sql, tryIds: string[]): Promise<string[]> {
  const uuids = tryIds.filter((id) => /^[\da-f-]{36}$/.test(id));
  const found = await rows<{ id: string }>(
    sql,
    `select id from ledger.tries where id = any($1) and stage <> 'claimed'`,
    [uuids],
  );
  return found.map(({ id }) => id);
}
