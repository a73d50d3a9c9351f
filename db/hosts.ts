import { rows, type Sql } from './ledger.ts';

/** A worker checks in every few seconds. */
export const LOST_AFTER_MS = 12_000;
/** For a query that calls the hosts table `h`. */
export const ALIVE = `h.seen_at > now() - interval '${LOST_AFTER_MS} ms'`;

export async function checkIn(
  sql: Sql,
  host: { id: string; name: string; namespaceId: string },
): Promise<void> {
  await sql.query(
    'insert into ledger.hosts values ($1, $2, $3) on conflict (id) do update set name = $2, namespace_id = $3, seen_at = now()',
    [host.id, host.name, host.namespaceId],
  );
}

/** The live hosts that share this one's Temporal, itself first. */
export async function peersOf(sql: Sql, host: string): Promise<string[]> {
  const peers = await rows<{ id: string }>(
    sql,
    `select h.id from ledger.hosts h join ledger.hosts own using (namespace_id) where own.id = $1 and (h.id = $1 or ${ALIVE}) order by h.id <> $1`,
    [host],
  );
  return peers.map(({ id }) => id);
}

export async function isAnyHostAlive(sql: Sql): Promise<boolean> {
  return (await rows(sql, `select from ledger.hosts h where ${ALIVE}`)).length > 0;
}

/** The hosts that are gone and that unfinished blocks are waiting for. */
export async function awaitedHosts(sql: Sql, campaignId: number): Promise<string[]> {
  const found = await rows<{ name: string }>(
    sql,
    `select h.name from ledger.hosts h where not ${ALIVE}
     and exists (select from ledger.blocks b where b.campaign_id = $1 and b.host = h.id and b.state <> 'done')`,
    [campaignId],
  );
  return found.map(({ name }) => name);
}

/** Stores what a host sees first, and gives back what is stored. */
export async function pinFingerprints(
  sql: Sql,
  campaignId: number,
  host: string,
  seen: Record<string, string>,
): Promise<Record<string, string>> {
  const pins = await rows<{ subject: string; digest: string }>(
    sql,
    `with added as (
       insert into ledger.fingerprints select $1, $2, key, value from json_each_text($3)
       on conflict do nothing returning subject, digest
     )
     select * from added union all select subject, digest from ledger.fingerprints where campaign_id = $1 and host = $2`,
    [campaignId, host, JSON.stringify(seen)],
  );
  return { ...seen, ...Object.fromEntries(pins.map(({ subject, digest }) => [subject, digest])) };
}
