import { readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import pg from 'pg';
import { codeOf, SetupError } from '../campaign/errors.ts';

export type Ledger = pg.Pool;
/** The pool, or the connection of one transaction. */
export type Sql = Pick<pg.ClientBase, 'query'>;

const MIGRATIONS = join(
  dirname(createRequire(import.meta.url).resolve('steelyard/package.json')),
  'db/migrations',
);
const UNDEFINED_TABLE = '42P01';

// Counts and ids stay far below 2^53, so numbers come back as numbers.
export const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);
types.setTypeParser(pg.types.builtins.NUMERIC, Number);

/** Connects, and brings the schema up to date. */
export async function openLedger(url: string): Promise<Ledger> {
  const ledger = new pg.Pool({
    connectionString: url,
    types,
    connectionTimeoutMillis: 30_000,
    keepAlive: true,
    // A role named after one of our schemas would otherwise find the tables before the views.
    options: '-c search_path=public',
  });
  // A lost connection fails its query. Without these listeners it would also end the process.
  ledger.on('error', () => {});
  ledger.on('connect', (client) => client.on('error', () => {}));
  try {
    await migrate(ledger, url);
  } catch (error) {
    await ledger.end();
    throw error;
  }
  return ledger;
}

async function migrate(ledger: Ledger, url: string): Promise<void> {
  const applied = await one<{ count: number }>(ledger, 'select count(*) from steelyard.migrations').catch(
    (error) => {
      if (codeOf(error) === UNDEFINED_TABLE) return { count: 0 };
      throw error;
    },
  );
  const known = readdirSync(MIGRATIONS).length;
  if (applied.count > known) {
    throw new SetupError(
      `The ledger has ${applied.count} migrations and this Steelyard knows ${known}. Upgrade Steelyard.`,
    );
  }
  if (applied.count === known) return;
  const { runner } = await import('node-pg-migrate');
  const quiet = (): void => {};
  await runner({
    databaseUrl: url,
    dir: MIGRATIONS,
    direction: 'up',
    schema: 'public',
    migrationsSchema: 'steelyard',
    migrationsTable: 'migrations',
    createMigrationsSchema: true,
    singleTransaction: true,
    advisoryLockMode: 'wait',
    logger: { info: quiet, warn: quiet, error: quiet },
  });
}

export async function rows<Row>(sql: Sql, text: string, values: unknown[] = []): Promise<Row[]> {
  return (await sql.query(text, values)).rows as Row[];
}

/** For a query that always gives a row. */
export async function one<Row>(sql: Sql, text: string, values: unknown[] = []): Promise<Row> {
  const [row] = await rows<Row>(sql, text, values);
  if (row === undefined) throw new Error(`No row from: ${text}`);
  return row;
}

export async function transaction<T>(ledger: Ledger, work: (sql: Sql) => Promise<T>): Promise<T> {
  const client = await ledger.connect();
  try {
    await client.query('begin');
    const result = await work(client);
    await client.query('commit');
    client.release();
    return result;
  } catch (error) {
    // Closing the connection rolls back, and works on a dead one too.
    client.release(true);
    throw error;
  }
}

/** JSON that `jsonb` and `text` accept: they refuse NUL and lone surrogates, which agents do print. */
export function storableJson(value: unknown): string {
  return JSON.stringify(value, (_key, item: unknown) =>
    typeof item === 'string' ? storableText(item) : item,
  );
}

export function storableText(text: string): string {
  return Buffer.from(text).toString().replaceAll('\0', '\uFFFD');
}
