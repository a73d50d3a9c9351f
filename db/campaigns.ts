/** A campaign's own row and its frozen inputs. */
import { InputError } from '../campaign/errors.ts';
import { isPaid, type Blobs, type Digest, type Frozen } from '../campaign/frozen.ts';
import { blocksOf } from '../campaign/order.ts';
import type { State } from '../campaign/progress.ts';
import { rows, transaction, type Ledger, type Sql } from './ledger.ts';

export interface CampaignRow {
  id: number;
  name: string;
  kind: 'paid' | 'rehearsal' | 'scripted' | 'imported';
  imported: boolean;
  file: string | null;
  state: State;
  reason: string | null;
  samples: number;
  concurrency: number;
  budget_usd: number | null;
  budget_tokens: number | null;
  charged_usd: number;
  charged_tokens: number;
  errors_in_a_row: number;
  looked_round: number;
  stopped_early: boolean;
  grading: number;
  back_off_ms: number;
}

const MANY_BLOCKS = 200;
const COLUMNS = `id, name, kind, imported, file, state, reason, samples, concurrency, budget_usd, budget_tokens, charged_usd,
  charged_tokens, errors_in_a_row, looked_round, stopped is not null as stopped_early, grading,
  extract(epoch from greatest(not_before, clock_timestamp()) - clock_timestamp()) * 1000 as back_off_ms`;

export async function findCampaign(sql: Sql, name: string): Promise<CampaignRow | undefined> {
  return (await rows<CampaignRow>(sql, `select ${COLUMNS} from ledger.campaigns where name = $1`, [name]))[0];
}

export async function getCampaign(sql: Sql, name: string): Promise<CampaignRow> {
  return (await findCampaign(sql, name)) ?? refuseUnknown(sql, name);
}

export async function campaignNames(sql: Sql): Promise<string[]> {
  return (await rows<{ name: string }>(sql, 'select name from ledger.campaigns order by id')).map(
    ({ name }) => name,
  );
}

async function refuseUnknown(sql: Sql, name: string): Promise<never> {
  const names = await campaignNames(sql);
  const known =
    names.length > 0
      ? `The ledger has: ${names.slice(-20).join(', ')}${names.length > 20 ? ', and more that `steelyard status` lists' : ''}.`
      : 'The ledger is empty: start one with `steelyard run FILE`.';
  throw new InputError(
    `No campaign is named ${JSON.stringify(name)}. ${names.includes(`${name}.rehearsal`) ? `Its rehearsal is ${name}.rehearsal. ` : ''}${known}`,
  );
}

/** Every change to a campaign's blocks, attempts or money happens under this one lock. */
export function withCampaign<T>(
  ledger: Ledger,
  name: string,
  work: (sql: Sql, campaign: CampaignRow) => Promise<T>,
): Promise<T> {
  return transaction(ledger, async (sql) => {
    const [campaign] = await rows<CampaignRow>(
      sql,
      // A host that is cut off while it holds the lock must not hold up the others.
      `select ${COLUMNS}, set_config('idle_in_transaction_session_timeout', '20s', true)
       from ledger.campaigns where name = $1 for no key update`,
      [name],
    );
    return work(sql, campaign ?? (await refuseUnknown(sql, name)));
  });
}

export async function setState(
  sql: Sql,
  campaign: CampaignRow,
  state: State,
  reason: string | null,
): Promise<void> {
  await sql.query('update ledger.campaigns set state = $2, reason = $3 where id = $1', [
    campaign.id,
    state,
    reason,
  ]);
  Object.assign(campaign, { state, reason });
}

const frozenByGrading = new Map<string, Frozen>();

/** Only a new grading changes it, so it is read once. */
export async function frozenOf(sql: Sql, campaign: CampaignRow): Promise<Frozen> {
  const key = `${campaign.id} ${campaign.name} ${campaign.grading}`;
  if (!frozenByGrading.has(key)) {
    const [row] = await rows<{ frozen: Frozen | null }>(
      sql,
      'select frozen from ledger.campaigns where id = $1',
      [campaign.id],
    );
    if (!row?.frozen || campaign.imported) {
      throw new InputError(`${campaign.name} was imported, so it can be reported and queried but not run.`);
    }
    frozenByGrading.set(key, row.frozen);
  }
  return frozenByGrading.get(key)!;
}

export interface Inputs {
  frozen: Frozen;
  blobs: Blobs;
  file: string;
}

/** False where the name is taken, also by a start that is racing this one. */
export function storeCampaign(
  ledger: Ledger,
  { frozen, blobs, file }: Inputs,
  version: string,
): Promise<boolean> {
  const kind = frozen.rehearsal ? 'rehearsal' : isPaid(frozen) ? 'paid' : 'scripted';
  return transaction(ledger, async (sql) => {
    const [stored] = await rows<{ id: number }>(
      sql,
      `insert into ledger.campaigns
         (name, kind, frozen, file, baseline, steelyard_version, samples, concurrency, budget_usd, budget_tokens)
       values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) on conflict (name) do nothing returning id`,
      [
        frozen.name,
        kind,
        JSON.stringify(frozen),
        file,
        frozen.baseline,
        version,
        frozen.samples,
        frozen.concurrency,
        frozen.budget.usd,
        frozen.budget.tokens,
      ],
    );
    if (!stored) return false;
    await storeBlobs(sql, stored.id, blobs);
    await addRounds(sql, stored.id, frozen, 1, frozen.samples);
    return true;
  });
}

export async function storeBlobs(sql: Sql, campaignId: number, blobs: Blobs): Promise<void> {
  // Sorted, so that two campaigns with the same files can't deadlock.
  const digests = [...blobs.keys()].sort();
  const known = await rows<{ digest: Digest }>(
    sql,
    'select digest from ledger.blobs where digest = any($1) for key share',
    [digests],
  );
  const have = new Set(known.map(({ digest }) => digest));
  for (const digest of digests.filter((one) => !have.has(one))) {
    await sql.query('insert into ledger.blobs values ($1, $2) on conflict do nothing', [
      digest,
      blobs.get(digest),
    ]);
  }
  await sql.query('insert into ledger.inputs select $1, unnest($2::text[]) on conflict do nothing', [
    campaignId,
    digests,
  ]);
}

export async function readBlobs(sql: Sql, digests: Digest[]): Promise<Blobs> {
  const found = await rows<{ digest: Digest; bytes: Buffer }>(
    sql,
    'select digest, bytes from ledger.blobs where digest = any($1)',
    [digests],
  );
  return new Map(found.map(({ digest, bytes }) => [digest, bytes]));
}

/** Blocks run in the order of their ids. */
export async function addRounds(
  sql: Sql,
  campaignId: number,
  frozen: Frozen,
  from: number,
  to: number,
): Promise<void> {
  const blocks = blocksOf(frozen, from, to);
  await sql.query(
    `with planned as (
       select * from rows from (jsonb_to_recordset($2) as (engine text, task text, sample int, arms text[])) with ordinality
     ), inserted as (
       insert into ledger.blocks (campaign_id, sample) select $1, sample from planned order by ordinality returning id
     )
     insert into ledger.attempts (campaign_id, block_id, engine, task, sample, arm, position, tries_left)
     select $1, block.id, engine, task, sample, cell.arm, cell.position, $3
     from (select id, row_number() over (order by id) as ordinality from inserted) block
     join planned using (ordinality), unnest(arms) with ordinality as cell (arm, position)
     order by block.id, cell.position`,
    [campaignId, JSON.stringify(blocks), frozen.retries + 1],
  );
  // Taking the tables for small, the planner would look at every block to open one.
  if (blocks.length >= MANY_BLOCKS) await sql.query('analyze (skip_locked) ledger.blocks, ledger.attempts');
}

/** Every path that some campaign lets its agents write. */
export async function writablePaths(sql: Sql): Promise<string[]> {
  const found = await rows<{ path: string }>(
    sql,
    `select distinct json_array_elements_text(frozen -> 'sandbox' -> 'write') as path from ledger.campaigns where not imported`,
  );
  return found.map(({ path }) => path);
}

export function deleteCampaign(ledger: Ledger, name: string): Promise<void> {
  return withCampaign(ledger, name, async (sql, campaign) => {
    const open = await rows(
      sql,
      `select from ledger.blocks where campaign_id = $1 and state = 'open'
       union all
       select from ledger.attempts a join ledger.tries t on t.id = a.try_id
       where a.campaign_id = $1 and t.stage = 'claimed' and not t.abandoned
       limit 1`,
      [campaign.id],
    );
    if (open.length > 0 && !campaign.imported)
      throw new InputError(`${name} has attempts under way. Run \`steelyard cancel ${name}\` first.`);
    await sql.query('delete from ledger.campaigns where id = $1', [campaign.id]);
    await sql.query(
      'delete from ledger.blobs b where not exists (select from ledger.inputs i where i.digest = b.digest)',
    );
  });
}
