/** From a recorded try to its attempt's outcome. */
import type { OpenBlock } from '../campaign/control.ts';
import { outcomeOf, type Issue, type Outcome } from '../campaign/outcome.ts';
import { closeBlock } from './blocks.ts';
import { setState, withCampaign, type CampaignRow } from './campaigns.ts';
import { nextTurn, type BlockRef, type Cell } from './claims.ts';
import { advance } from './dispatch.ts';
import { one, rows, storableText, type Ledger, type Sql } from './ledger.ts';
import { addEvidence, type Evidence } from './tries.ts';

const ERRORS_IN_A_ROW = 10;

/** What grading needs of a recorded try. */
export interface Recorded extends Cell {
  try_id: string;
  answer: string | null;
  patch: Buffer | null;
  paths: string[];
  issues: Issue[];
}

export function readRecorded(sql: Sql, tryId: string): Promise<Recorded> {
  return one(
    sql,
    `select t.id as try_id, t.answer, a.engine, a.task, a.arm, a.sample,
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

/** Gives the attempt its outcome, and says which blocks to go on with. */
export function judgeTry(
  ledger: Ledger,
  ref: BlockRef,
  host: string,
  recorded: Recorded,
  grade: Grade,
): Promise<OpenBlock[]> {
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
    if (await nextTurn(sql, campaign, ref.block, host)) return [{ id: ref.block, host }];
    return (await advance(sql, campaign, host)).opened;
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
