/** Stores campaigns that ran elsewhere. They get no blocks and are marked `imported`, so nothing runs them. */
import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { InputError } from '../../campaign/errors.ts';
import { rows, storableJson, storableText, transaction, type Ledger, type Sql } from '../ledger.ts';

/** Columns by name. One that is left out takes its default. */
export type Columns = Record<string, unknown>;

export interface ArtifactKey {
  grading: number;
  name: string;
}

export interface TryRows extends Columns {
  number: number;
  evidence?: Partial<Record<'responses' | 'issues' | 'receipts' | 'verdicts', Columns[]>>;
  artifacts?: ArtifactKey[];
}

/** `try` is the number of the try whose figures are the attempt's. */
export type AttemptRows = Columns & { try: number | null; tries: TryRows[] };

/** All or nothing. */
export async function importing<T>(ledger: Ledger, work: (sql: Sql) => Promise<T>): Promise<T> {
  const result = await transaction(ledger, async (sql) => {
    // A foreign key's check is planned once, maybe while its table is tiny, and would then scan it for each row.
    await sql.query('set local enable_seqscan = off');
    return work(sql);
  });
  // The planner still takes the tables for empty, and autovacuum is a minute away.
  await ledger.query('analyze ledger.campaigns, ledger.attempts, ledger.tries');
  return result;
}

export async function insertCampaign(sql: Sql, campaign: Columns & { name: string }): Promise<number> {
  const row = { ...campaign, imported: true };
  const columns = Object.keys(row).map(pg.escapeIdentifier).join(', ');
  const [stored] = await rows<{ id: number }>(
    sql,
    `insert into ledger.campaigns (${columns}) select ${columns} from json_populate_record(null::ledger.campaigns, $1)
     on conflict (name) do nothing returning id`,
    [storableJson(row)],
  );
  if (stored) return stored.id;
  throw new InputError(
    `The ledger already has a campaign named ${JSON.stringify(campaign.name)}, so nothing was imported. Choose another name with --name, or \`steelyard delete\` that one.`,
  );
}

/** Gives the id of each try of each attempt. */
export async function insertAttempts(
  sql: Sql,
  campaignId: number,
  attempts: AttemptRows[],
): Promise<string[][]> {
  const ids = await rows<{ id: number }>(
    sql,
    `select nextval((select pg_get_serial_sequence('ledger.attempts', 'id')::regclass)) as id from generate_series(1, $1)`,
    [attempts.length],
  );
  const tables: Record<string, Columns[]> = { attempts: [], tries: [] };
  const tryIds = attempts.map(({ try: scored, tries, ...columns }, index) => {
    const { id } = ids[index]!;
    const own = tries.map(({ evidence, artifacts: _artifacts, ...figures }) => {
      const tryId = randomUUID();
      tables.tries!.push({ ...figures, id: tryId, attempt_id: id, stage: 'judged' });
      for (const [table, list] of Object.entries(evidence ?? {})) {
        for (const row of list) (tables[table] ??= []).push({ ...row, try_id: tryId });
      }
      return tryId;
    });
    const tryId = own[tries.findIndex(({ number }) => number === scored)];
    tables.attempts!.push({ ...columns, id, campaign_id: campaignId, tries: tries.length, try_id: tryId });
    return own;
  });
  for (const [table, list] of Object.entries(tables)) await insertRows(sql, table, list);
  return tryIds;
}

async function insertRows(sql: Sql, table: string, list: Columns[]): Promise<void> {
  if (list.length === 0) return;
  const names = new Set<string>();
  for (const row of list) for (const name in row) names.add(name);
  const columns = [...names].map(pg.escapeIdentifier).join(', ');
  const target = `ledger.${pg.escapeIdentifier(table)}`;
  // A replacer triples the time, and only an escape can stand for what Postgres refuses.
  const json = JSON.stringify(list);
  await sql.query(
    `insert into ${target} (${columns}) overriding system value
     select ${columns} from json_populate_recordset(null::${target}, $1)`,
    [json.includes('\\u') ? storableJson(list) : json],
  );
}

export async function insertArtifact(
  sql: Sql,
  tryId: string,
  key: ArtifactKey,
  bytes: Buffer,
): Promise<void> {
  const display = key.name === 'patch' ? storableText(bytes.toString()) : null;
  await sql.query('insert into ledger.artifacts values ($1, $2, $3, $4, $5)', [
    tryId,
    key.grading,
    key.name,
    bytes,
    display,
  ]);
}
