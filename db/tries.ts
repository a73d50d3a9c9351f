/** What comes of a try: its evidence, its charge, and its verdict. Repeating any step changes nothing. */
import type { Activity, Spend } from '../campaign/figures.ts';
import type { Consequence } from '../campaign/judge.ts';
import { outcomeOf, type Issue, type Limit, type Outcome } from '../campaign/outcome.ts';
import type { MeteredResponse } from '../campaign/response.ts';
import type { Estimates } from '../campaign/trace.ts';
import { closeBlock } from './blocks.ts';
import { setState, withCampaign, type CampaignRow } from './campaigns.ts';
import { nextTurn, type BlockRef, type Cell } from './claims.ts';
import { one, rows, storableJson, storableText, type Ledger, type Sql } from './ledger.ts';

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
const ERRORS_IN_A_ROW = 10;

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

async function addEvidence(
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

/** What grading needs of a recorded try. */
export interface Recorded extends Cell {
  try_id: string;
  stage: string;
  answer: string | null;
  patch: Buffer | null;
  paths: string[];
  issues: Issue[];
}

export function readRecorded(sql: Sql, tryId: string): Promise<Recorded> {
  return one(
    sql,
    `select t.id as try_id, t.stage, t.answer, a.engine, a.task, a.arm, a.sample,
       (select bytes from ledger.artifacts where try_id = t.id and grading = 0 and name = 'patch') as patch,
       coalesce((select receipt -> 'paths' from ledger.receipts where try_id = t.id and grading = 0 and kind = 'patch'), '[]') as paths,
       (select coalesce(json_agg(i order by number), '[]') from ledger.issues i where try_id = t.id and grading = 0) as issues
     from ledger.tries t join ledger.attempts a on a.id = t.attempt_id where t.id = $1`,
    [tryId],
  );
}

export interface Grade extends Evidence {
  assessed: boolean;
}

export interface Verdict {
  outcome: Outcome;
  reason: string | null;
}

/** Replaces what an earlier go at the same grading left, which only a verifier that couldn't start does. */
export async function storeGrade(
  sql: Sql,
  recorded: Recorded,
  grading: number,
  grade: Grade,
): Promise<Verdict> {
  const issues = [...recorded.issues, ...grade.issues];
  const outcome = outcomeOf(issues, grade.assessed);
  const reason = issues.find((issue) => issue.effect === outcome)?.reason;
  const verdict = { outcome, reason: reason === undefined ? null : storableText(reason) };
  await sql.query(
    `with issues as (delete from ledger.issues where try_id = $1 and grading = $2),
       receipts as (delete from ledger.receipts where try_id = $1 and grading = $2),
       artifacts as (delete from ledger.artifacts where try_id = $1 and grading = $2),
       judged as (update ledger.tries set outcome = $3, reason = $4, stage = $5 where id = $1)
     insert into ledger.verdicts (try_id, grading, outcome, reason) values ($1, $2, $3, $4)
     on conflict (try_id, grading) do update set outcome = $3, reason = $4, judged_at = now()`,
    [recorded.try_id, grading, outcome, verdict.reason, isUnverified(grade) ? 'recorded' : 'judged'],
  );
  await addEvidence(sql, recorded.try_id, grading, grade);
  return verdict;
}

/** The try stays `recorded`, so `resume` verifies it again and pays nothing. */
export function isUnverified(grade: Grade): boolean {
  return grade.issues.some((issue) => issue.effect === 'error');
}

/** Gives the attempt its outcome, and says whether the block has more to run. */
export function judgeTry(
  ledger: Ledger,
  ref: BlockRef,
  host: string,
  recorded: Recorded,
  grade: Grade,
): Promise<boolean> {
  return withCampaign(ledger, ref.campaign, async (sql, campaign) => {
    const [attempt] = await rows<{ id: number; tries_left: number }>(
      sql,
      `select id, tries_left from ledger.attempts where block_id = $1 and try_id = $2 and outcome = 'running'`,
      [ref.block, recorded.try_id],
    );
    if (attempt) {
      const { outcome, reason } = await storeGrade(sql, recorded, campaign.grading, grade);
      await countErrors(sql, campaign, outcome, reason);
      const mayGoOn = campaign.state === 'running' || campaign.state === 'paused';
      const again = outcome === 'error' && !isUnverified(grade) && attempt.tries_left > 0 && mayGoOn;
      // A cancelled try is given back: it was the user's doing.
      await sql.query(
        'update ledger.attempts set outcome = $2, reason = $3, tries_left = tries_left + $4 where id = $1',
        [
          attempt.id,
          again ? 'pending' : outcome,
          again ? `to be tried again: ${reason}` : reason,
          outcome === 'pending' ? 1 : 0,
        ],
      );
    }
    return (await nextTurn(sql, campaign, ref.block, host)) !== null;
  });
}

async function countErrors(
  sql: Sql,
  campaign: CampaignRow,
  outcome: Outcome,
  reason: string | null,
): Promise<void> {
  const count = outcome === 'error' || outcome === 'invalid' ? campaign.errors_in_a_row + 1 : 0;
  if (count === campaign.errors_in_a_row) return;
  await sql.query('update ledger.campaigns set errors_in_a_row = $2 where id = $1', [campaign.id, count]);
  // One passing outage spoils a try in every slot, and that alone is no run of errors.
  if (count >= Math.max(ERRORS_IN_A_ROW, campaign.concurrency + 1) && campaign.state === 'running') {
    await setState(
      sql,
      campaign,
      'halted',
      `${count} tries in a row gave no measurement; the last: ${reason}`,
    );
  }
}

/** Stops the campaign for a cause on this host. A try under way is kept, and `resume` picks it up. */
export function suspend(
  ledger: Ledger,
  ref: BlockRef,
  state: 'halted' | 'paused',
  reason: string,
): Promise<void> {
  return withCampaign(ledger, ref.campaign, async (sql, campaign) => {
    if (campaign.state === 'running') await setState(sql, campaign, state, storableText(reason));
    await closeBlock(sql, ref.block);
  });
}
