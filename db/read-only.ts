import pg from 'pg';
import { InputError } from '../campaign/errors.ts';
import { rows, transaction, types, type Ledger } from './ledger.ts';

const { BYTEA, DATE, INTERVAL, TIMESTAMP, TIMESTAMPTZ } = pg.types.builtins;
const AS_POSTGRES_WRITES_THEM: number[] = [BYTEA, DATE, INTERVAL, TIMESTAMP, TIMESTAMPTZ];
const UNKNOWN_NAME = ['42P01', '42703', '42501'];

/** Runs a user's query under a role that can only read the views. */
export async function readOnly(
  ledger: Ledger,
  text: string,
): Promise<{ columns: string[]; rows: unknown[][] }> {
  try {
    return await transaction(ledger, async (sql) => {
      await sql.query('set transaction read only; set local role steelyard_reader');
      const query = {
        text,
        rowMode: 'array' as const,
        // One statement only, so that none can end the transaction for the next.
        queryMode: 'extended',
        types: {
          getTypeParser: (type: number) =>
            AS_POSTGRES_WRITES_THEM.includes(type) ? String : types.getTypeParser(type),
        },
      };
      const result = await sql.query(query);
      return { columns: result.fields.map(({ name }) => name), rows: result.rows };
    });
  } catch (error) {
    if (!(error instanceof pg.DatabaseError)) throw error;
    const views = await rows<{ name: string }>(
      ledger,
      `select viewname as name from pg_views where schemaname = 'public' order by 1`,
    );
    const hint =
      error.hint ??
      (UNKNOWN_NAME.includes(error.code ?? '')
        ? `The views are: ${views.map(({ name }) => name).join(', ')}.`
        : '');
    throw new InputError(`Postgres refused the query: ${error.message}. ${hint}`.trim());
  }
}
