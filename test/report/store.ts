import { randomUUID } from 'node:crypto';
import type { Results } from '../../analysis/results.ts';
import { totalTokens } from '../../campaign/usage.ts';
import { one, type Sql } from '../../db/ledger.ts';

const BATCH = 5000;

/** Writes results into a ledger, one try an attempt, as if the campaign had run. */
export async function store(sql: Sql, { campaign, attempts }: Results): Promise<void> {
  const columns = Object.keys(campaign).join();
  const { id } = await one<{ id: number }>(
    sql,
    `insert into ledger.campaigns (${columns})
     select ${columns} from json_populate_record(null::ledger.campaigns, $1) returning id`,
    [JSON.stringify(campaign)],
  );
  for (let from = 0; from < attempts.length; from += BATCH) {
    const batch = attempts.slice(from, from + BATCH).map((attempt) => ({
      ...attempt,
      try_id: attempt.tries > 0 ? randomUUID() : null,
      spent_tokens: totalTokens(attempt),
      spent_usd: attempt.cost_usd,
    }));
    const own = ['engine', 'task', 'arm', 'sample', 'position', 'outcome', 'reason', 'tries', 'try_id'];
    const ofTry = Object.keys(batch[0]!).filter((key) => !own.includes(key));
    const json = JSON.stringify(batch.map((row) => ({ ...row, id: row.try_id })));
    await sql.query(
      `with added as (
         insert into ledger.attempts (campaign_id, ${own})
         select $1, ${own} from json_populate_recordset(null::ledger.attempts, $2) returning id, try_id
       )
       insert into ledger.tries (id, attempt_id, number, outcome, ${ofTry})
       select t.id, added.id, 1, outcome, ${ofTry}
       from json_populate_recordset(null::ledger.tries, $3) t join added on added.try_id = t.id`,
      [id, JSON.stringify(batch), json],
    );
  }
}
