import type { Outcome } from '../campaign/outcome.ts';
import { noProgress, type Progress } from '../campaign/progress.ts';
import type { CampaignRow } from './campaigns.ts';
import { one, rows, type Sql } from './ledger.ts';

export async function progressOf(sql: Sql, campaign: CampaignRow): Promise<Progress> {
  const found = await rows<{ outcome: Outcome; count: number }>(
    sql,
    'select outcome, count(*) from ledger.attempts where campaign_id = $1 group by outcome',
    [campaign.id],
  );
  const { count: unknown } = await one<{ count: number }>(
    sql,
    `select count(*) from ledger.tries t join ledger.attempts a on a.id = t.attempt_id
     where a.campaign_id = $1 and (t.spent_tokens is null and t.charged_tokens > 0 or t.spent_usd is null and t.charged_usd > 0)`,
    [campaign.id],
  );
  // Without a dollar cap, an unpriced try is charged nothing, which is not the same as costing nothing.
  const unpriced = campaign.budget_usd === null && campaign.charged_usd === 0 && campaign.charged_tokens > 0;
  return {
    ...noProgress(),
    campaign: campaign.name,
    state: campaign.state,
    reason: campaign.reason,
    attempts: found.reduce((sum, { count }) => sum + count, 0),
    ...Object.fromEntries(found.map(({ outcome, count }) => [outcome, count])),
    spent_usd: unpriced ? null : campaign.charged_usd,
    spent_tokens: campaign.charged_tokens,
    unknown_tries: unknown,
  };
}

/** Why attempts are unscored, or failed, the commonest reason first. */
export function reasonsOf(
  sql: Sql,
  campaign: CampaignRow,
  failedToo: boolean,
): Promise<{ outcome: Outcome; reason: string; count: number }[]> {
  return rows(
    sql,
    `select outcome, reason, count(*) from ledger.attempts
     where campaign_id = $1 and (outcome in ('error', 'invalid', 'pending') or $2 and outcome = 'failed') and reason is not null
     group by outcome, reason order by count desc, reason limit 5`,
    [campaign.id, failedToo],
  );
}

/** Nothing runs, and nothing will without the user. Also true of a name that the ledger doesn't have. */
export async function isAtRest(sql: Sql, name: string): Promise<boolean> {
  const busy = await rows(
    sql,
    `select from ledger.campaigns c where name = $1
     and (state = 'running' or exists (select from ledger.blocks where campaign_id = c.id and state = 'open'))`,
    [name],
  );
  return busy.length === 0;
}
