/** Reads everything that the ledger holds about a campaign, without its ids and a part at a time. */
import { one, rows, transaction, type Ledger, type Sql } from '../ledger.ts';
import type { ArtifactKey, Columns } from './store.ts';

const ATTEMPTS_IN_A_PART = 200;
const CHUNK_BYTES = 2 ** 20;

/** A campaign may be running, so all of it is read as of one moment. */
export function exporting<T>(ledger: Ledger, work: (sql: Sql) => Promise<T>): Promise<T> {
  return transaction(ledger, async (sql) => {
    await sql.query(`set transaction isolation level repeatable read read only;
      set local time zone 'UTC'; set local jit = off`);
    return work(sql);
  });
}

export async function readCampaignColumns(sql: Sql, id: number): Promise<Columns> {
  const query = 'select to_json(c) as columns from ledger.campaigns c where id = $1';
  return (await one<{ columns: Columns }>(sql, query, [id])).columns;
}

/** Their ids and their names. */
export async function hostsOf(sql: Sql, id: number): Promise<{ id: string; name: string }[]> {
  return rows(
    sql,
    `select id, name from ledger.hosts where id in (
       select t.host from ledger.attempts a join ledger.tries t on t.attempt_id = a.id where a.campaign_id = $1
       union select host from ledger.blocks where campaign_id = $1
     ) order by id`,
    [id],
  );
}

/** What was hashed around each try, among them the programs that only the running host located. */
export async function fingerprintedPaths(sql: Sql, id: number): Promise<string[]> {
  const query = 'select distinct subject from ledger.fingerprints where campaign_id = $1';
  return (await rows<{ subject: string }>(sql, query, [id])).map(({ subject }) => subject);
}

const listOf = (table: string, order: string, item = `to_jsonb(r) - 'try_id'`): string =>
  `(select coalesce(jsonb_agg(${item} order by ${order}), '[]') from ledger.${table} r where r.try_id = t.id)`;

const ATTEMPTS = `
  select engine, task, sample, arm, position, outcome, reason,
    (select number from ledger.tries where id = a.try_id) as try,
    (select coalesce(jsonb_agg(to_jsonb(t) - 'attempt_id' - 'stage' || jsonb_build_object(
        'evidence', jsonb_build_object(
          'responses', ${listOf('responses', 'number')},
          'issues', ${listOf('issues', 'grading, number')},
          'receipts', ${listOf('receipts', 'grading, kind collate "C"')},
          'verdicts', ${listOf('verdicts', 'grading')}),
        'artifacts', ${listOf('artifacts', 'grading, name collate "C"', `jsonb_build_object('grading', grading, 'name', name)`)}
      ) order by t.number), '[]') from ledger.tries t where t.attempt_id = a.id) as tries
  from ledger.attempts a where campaign_id = $1
  order by engine collate "C", task collate "C", sample, arm collate "C"`;

/** Each attempt with its tries within. A try has its `id`, for `readArtifact`. Needs a transaction. */
export async function* attemptParts<Attempt>(sql: Sql, id: number): AsyncGenerator<Attempt[]> {
  await sql.query(`declare parts no scroll cursor for ${ATTEMPTS}`, [id]);
  for (;;) {
    const part = await rows<Attempt>(sql, `fetch ${ATTEMPTS_IN_A_PART} from parts`);
    if (part.length === 0) return;
    yield part;
  }
}

/** Needs a transaction. */
export async function* readArtifact(sql: Sql, tryId: string, key: ArtifactKey): AsyncGenerator<Buffer> {
  // Appending nothing unpacks the stored value once. Each `substring` of it would unpack it again.
  await sql.query(
    `declare chunks no scroll cursor for select substring(bytes from start for ${CHUNK_BYTES}) as chunk
     from (select bytes || '' as bytes from ledger.artifacts where (try_id, grading, name) = ($1, $2, $3) offset 0) whole,
       generate_series(1, length(bytes), ${CHUNK_BYTES}) start`,
    [tryId, key.grading, key.name],
  );
  for (;;) {
    const [row] = await rows<{ chunk: Buffer }>(sql, 'fetch chunks');
    if (row) yield row.chunk;
    if (row?.chunk.length !== CHUNK_BYTES) break;
  }
  await sql.query('close chunks');
}
