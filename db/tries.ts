/** A finished try's evidence and charge. Recording it twice changes nothing. */
import type { Activity, Spend } from '../campaign/figures.ts';
import type { Consequence } from '../campaign/judge.ts';
import type { Issue, Limit } from '../campaign/outcome.ts';
import type { MeteredResponse } from '../campaign/response.ts';
import type { Estimates } from '../campaign/trace.ts';
import { setState, withCampaign, type CampaignRow } from './campaigns.ts';
import { rows, storableJson, storableText, type Ledger, type Sql } from './ledger.ts';

export interface Evidence {
  issues: Issue[];
  receipts: Record<string, unknown>;
  artifacts: Record<string, Buffer>;
}

export interface TryRecord extends Evidence {
  columns: Spend &
    Activity &
    Partial<Estimates> & {
      stopped_by: Limit | null;
      model: string | null;
      cli_version: string | null;
      fingerprint: string;
      changed_paths: number | null;
      patch_bytes: number | null;
      agent_ms: number | null;
      cpu_ms: number | null;
      peak_memory_bytes: number | null;
      answer: string | null;
      started_at: string | null;
      ended_at: string | null;
    };
  responses: MeteredResponse[];
  consequence: Consequence | null;
}

const FIRST_BACK_OFF_MS = 2000;
const LONGEST_BACK_OFF_MS = 60_000;

export function recordTry(ledger: Ledger, name: string, tryId: string, record: TryRecord): Promise<void> {
  return withCampaign(ledger, name, async (sql, campaign) => {
    const columns = Object.keys(record.columns).join(', ');
    // An abandoned try was charged at its reservation. What it really spent takes that charge's place.
    const [recorded] = await rows<{ number: number; abandoned: boolean }>(
      sql,
      `with recorded as (
         update ledger.tries t
         set (${columns}) = (select ${columns} from jsonb_populate_record(null::ledger.tries, $2)),
           stage = case when t.abandoned then 'judged' else 'recorded' end
         from ledger.tries old where t.id = $1 and old.id = $1 and t.stage = 'claimed'
         returning t.number, t.abandoned, t.charged_usd - old.charged_usd as usd, t.charged_tokens - old.charged_tokens as tokens
       ), charged as (
         update ledger.campaigns set charged_usd = charged_usd + usd, charged_tokens = charged_tokens + tokens
         from recorded where id = $3
       ), released as (
         update ledger.attempts a set reserved = false
         from ledger.tries t, recorded where t.id = $1 and a.id = t.attempt_id and not recorded.abandoned
       ), responses as (
         insert into ledger.responses select r.* from recorded, jsonb_populate_recordset(null::ledger.responses, $4) r
       )
       select number, abandoned from recorded`,
      [
        tryId,
        storableJson(record.columns),
        campaign.id,
        storableJson(record.responses.map((response) => ({ ...response, try_id: tryId }))),
      ],
    );
    if (!recorded) return;
    await addEvidence(sql, tryId, 0, record);
    if (record.consequence && !recorded.abandoned)
      await act(sql, campaign, record.consequence, recorded.number);
  });
}

async function act(
  sql: Sql,
  campaign: CampaignRow,
  consequence: Consequence,
  tryNumber: number,
): Promise<void> {
  if ('state' in consequence) {
    if (campaign.state === 'running')
      await setState(sql, campaign, consequence.state, storableText(consequence.reason));
    return;
  }
  const ownMs = Math.min(FIRST_BACK_OFF_MS * 2 ** (tryNumber - 1), LONGEST_BACK_OFF_MS);
  await sql.query(
    `update ledger.campaigns set not_before = greatest(not_before, clock_timestamp() + $2 * interval '1 ms') where id = $1`,
    [campaign.id, Math.max(ownMs, consequence.backOffMs ?? 0)],
  );
}

export async function addEvidence(
  sql: Sql,
  tryId: string,
  grading: number,
  { issues, receipts, artifacts }: Evidence,
): Promise<void> {
  const files = Object.entries(artifacts).flatMap(([name, bytes]) => [
    name,
    bytes,
    name === 'patch' ? storableText(bytes.toString()) : null,
  ]);
  const tuples = Object.keys(artifacts).map(
    (_, index) => `($1, $2, $${3 * index + 5}, $${3 * index + 6}, $${3 * index + 7})`,
  );
  await sql.query(
    `with issues as (
       insert into ledger.issues
       select $1::uuid, $2::int, ordinality, stage, reason, effect
       from rows from (jsonb_to_recordset($3) as (stage text, reason text, effect text)) with ordinality
     )${tuples.length > 0 ? `, artifacts as (insert into ledger.artifacts values ${tuples.join(', ')})` : ''}
     insert into ledger.receipts select $1, $2, key, value from jsonb_each($4)`,
    [tryId, grading, storableJson(issues), storableJson(receipts), ...files],
  );
}
