/** What a user can do to a campaign. Both CLIs end up here. */
import type { Changes, ResumeOptions } from '../campaign/control.ts';
import { InputError } from '../campaign/errors.ts';
import { MOST_ATTEMPTS } from '../campaign/spec-limits.ts';
import { closeBlock } from './blocks.ts';
import { addRounds, frozenOf, setState, withCampaign, type CampaignRow } from './campaigns.ts';
import { abandonHosts } from './abandon.ts';
import { rows, type Ledger, type Sql } from './ledger.ts';

export function pause(ledger: Ledger, name: string): Promise<void> {
  return withCampaign(ledger, name, async (sql, campaign) => {
    if (campaign.state === 'running') await setState(sql, campaign, 'paused', 'paused by the user');
  });
}

/** Marks the tries too, so that a `resume` straight after doesn't undo it, and has a suspended one recorded. */
export function cancel(ledger: Ledger, name: string): Promise<void> {
  return withCampaign(ledger, name, async (sql, campaign) => {
    if (campaign.state === 'finished') return;
    await setState(sql, campaign, 'cancelled', 'cancelled by the user');
    await sql.query(
      `with cancelled as (
         update ledger.tries t set cancelled = true from ledger.attempts a
         where a.campaign_id = $1 and a.id = t.attempt_id and t.stage = 'claimed' and not t.abandoned returning a.block_id
       )
       update ledger.blocks set state = 'open' where id in (select block_id from cancelled)`,
      [campaign.id],
    );
  });
}

export function change(ledger: Ledger, name: string, changes: Changes): Promise<void> {
  return withCampaign(ledger, name, (sql, campaign) => applyChanges(sql, campaign, changes));
}

async function applyChanges(
  sql: Sql,
  campaign: CampaignRow,
  { budget = {}, concurrency }: Changes,
): Promise<void> {
  const { per_attempt: cap } = await frozenOf(sql, campaign);
  for (const unit of ['usd', 'tokens'] as const) {
    if (budget[unit] !== undefined && cap[unit] === null) {
      throw new InputError(
        `${campaign.name} has no budget in ${unit} to change. A new unit needs a new campaign.`,
      );
    }
  }
  await sql.query(
    `update ledger.campaigns set budget_usd = coalesce($2, budget_usd), budget_tokens = coalesce($3, budget_tokens),
       concurrency = coalesce($4, concurrency) where id = $1`,
    [campaign.id, budget.usd, budget.tokens, concurrency],
  );
  // Under a lower budget, a block that has paid for nothing yet must reserve again.
  const lower =
    (budget.usd ?? Infinity) < (campaign.budget_usd ?? 0) ||
    (budget.tokens ?? Infinity) < (campaign.budget_tokens ?? 0);
  if (!lower) return;
  const unstarted = await rows<{ id: number }>(
    sql,
    `select id from ledger.blocks b where campaign_id = $1 and state = 'open'
     and not exists (select from ledger.attempts a where a.block_id = b.id and a.tries > 0)`,
    [campaign.id],
  );
  for (const { id } of unstarted) await closeBlock(sql, id);
}

/** Goes on with the pending attempts only, as starting the same file again does. */
export function carryOn(ledger: Ledger, name: string, changes: Changes): Promise<void> {
  return withCampaign(ledger, name, async (sql, campaign) => {
    await applyChanges(sql, campaign, changes);
    if (campaign.state !== 'finished') await setRunning(sql, campaign);
  });
}

/** Never touches a scored attempt. Says how many tries it gave up with their hosts. */
export async function resume(ledger: Ledger, name: string, options: ResumeOptions): Promise<number> {
  const abandoned = options.abandon_host ? await abandonHosts(ledger, name) : 0;
  return withCampaign(ledger, name, async (sql, campaign) => {
    const frozen = await frozenOf(sql, campaign);
    await applyChanges(sql, campaign, options);

    const { samples = campaign.samples } = options;
    const mostSamples = Math.floor(
      MOST_ATTEMPTS / (frozen.engines.length * frozen.tasks.length * frozen.arms.length),
    );
    if (samples < campaign.samples || samples > mostSamples) {
      throw new InputError(
        `Expected a new total of ${campaign.samples} to ${mostSamples} samples, and got ${samples}.`,
      );
    }
    if (samples > campaign.samples) {
      await addRounds(sql, campaign.id, frozen, campaign.samples + 1, samples);
      await sql.query('update ledger.campaigns set samples = $2 where id = $1', [campaign.id, samples]);
      await markExploratory(
        sql,
        campaign,
        `samples were raised from ${campaign.samples} to ${samples} after the start`,
      );
    }

    await reopen(sql, campaign, 'error', frozen.retries + 1);
    if (options.invalid && (await reopen(sql, campaign, 'invalid', frozen.retries + 1)))
      await markExploratory(sql, campaign, 'invalid attempts were run again');
    // The user may have changed the key, or had the limit raised.
    await sql.query(`update ledger.campaigns set not_before = '-infinity' where id = $1`, [campaign.id]);
    await setRunning(sql, campaign);
    return abandoned;
  });
}

/** Says whether there was any attempt with this outcome. */
async function reopen(
  sql: Sql,
  { id }: CampaignRow,
  outcome: 'error' | 'invalid',
  tries: number,
): Promise<boolean> {
  const reopened = await rows(
    sql,
    `with again as (
       update ledger.attempts set outcome = 'pending', reason = null, tries_left = $3
       where campaign_id = $1 and outcome = $2 returning block_id
     ), blocks as (
       update ledger.blocks set state = 'todo' where state = 'done' and id in (select block_id from again)
     )
     select from again limit 1`,
    [id, outcome, tries],
  );
  return reopened.length > 0;
}

async function setRunning(sql: Sql, { id }: CampaignRow): Promise<void> {
  await sql.query(
    `update ledger.campaigns set state = 'running', reason = null, errors_in_a_row = 0 where id = $1`,
    [id],
  );
}

export async function markExploratory(sql: Sql, { id }: CampaignRow, why: string): Promise<void> {
  await sql.query(
    'update ledger.campaigns set exploratory = array_remove(exploratory, $2) || $2::text where id = $1',
    [id, why],
  );
}
