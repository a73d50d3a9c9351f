/** One attempt's evidence, for `show`. */
import type { Issue } from '../campaign/outcome.ts';
import { rows, type Sql } from './ledger.ts';

export interface AttemptRow {
  engine: string;
  task: string;
  arm: string;
  sample: number;
  outcome: string;
  reason: string | null;
  tries: number;
}

export interface TryEvidence {
  columns: Record<string, string | number | boolean | null>;
  issues: Issue[];
  receipts: Record<string, unknown>;
  artifacts: Record<string, Buffer>;
}

export function findAttempts(
  sql: Sql,
  campaign: string,
  wanted: Partial<AttemptRow>,
  most: number,
): Promise<AttemptRow[]> {
  return rows(
    sql,
    `select engine, task, arm, sample, outcome, reason, tries from attempts
     where campaign = $1 and engine = coalesce($2, engine) and task = coalesce($3, task) and arm = coalesce($4, arm)
       and sample = coalesce($5, sample)
     order by sample, engine, task, position limit $6`,
    [campaign, wanted.engine, wanted.task, wanted.arm, wanted.sample, most],
  );
}

/** What the run showed, with the try's latest grading. Artifacts that aren't `wanted` come empty: they can be large. */
export async function readTry(
  sql: Sql,
  campaign: string,
  attempt: AttemptRow,
  number: number,
  wanted: string[],
): Promise<TryEvidence | null> {
  const key = [campaign, attempt.engine, attempt.task, attempt.arm, attempt.sample, number];
  const where = 'where (campaign, engine, task, arm, sample, try) = ($1, $2, $3, $4, $5, $6)';
  const current = `${where} and grading in (0, (select max(grading) from verdicts ${where}))`;
  const [[columns], issues, receipts, artifacts] = await Promise.all([
    rows<TryEvidence['columns']>(sql, `select * from tries ${where}`, key),
    rows<Issue>(sql, `select stage, reason, effect from issues ${current} order by grading, issue`, key),
    rows<{ kind: string; receipt: unknown }>(
      sql,
      `select kind, receipt from receipts ${current} order by grading, kind`,
      key,
    ),
    rows<{ name: string; bytes: Buffer }>(
      sql,
      `select name, case when name = any($7) then bytes else '' end as bytes from artifacts ${current}`,
      [...key, wanted],
    ),
  ]);
  if (!columns) return null;
  return {
    columns,
    issues,
    receipts: Object.fromEntries(receipts.map(({ kind, receipt }) => [kind, receipt])),
    artifacts: Object.fromEntries(artifacts.map(({ name, bytes }) => [name, bytes])),
  };
}

/** Null for runs that were recorded elsewhere. */
export async function promptOf(sql: Sql, campaign: string, task: string): Promise<string | null> {
  const [found] = await rows<{ prompt: string }>(
    sql,
    `select task ->> 'prompt' as prompt from ledger.campaigns, json_array_elements(frozen -> 'tasks') task
     where name = $1 and task ->> 'name' = $2`,
    [campaign, task],
  );
  return found?.prompt ?? null;
}
