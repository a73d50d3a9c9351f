import type { Attempt, CampaignRow, Observed, Results, Spend } from '../analysis/results.ts';
import { InputError } from '../campaign/errors.ts';
import { one, rows, type Sql } from './ledger.ts';

export type { Results };

const NAMES_LISTED = 20;

export async function readResults(sql: Sql, name: string): Promise<Results> {
  const [found] = await rows<CampaignRow & { id: number }>(
    sql,
    `select id, name, kind, frozen, baseline, paired, source, steelyard_version, state, samples, exploratory,
       stopped, grading
     from ledger.campaigns where name = $1`,
    [name],
  );
  if (!found) throw await unknownCampaign(sql, name);
  const { id, ...campaign } = found;
  return {
    campaign,
    attempts: await readAttempts(sql, id),
    spend: await readSpend(sql, id),
    observed: await readObserved(sql, id),
  };
}

export async function unknownCampaign(sql: Sql, name: string): Promise<InputError> {
  const found = await rows<{ name: string }>(sql, 'select name from ledger.campaigns order by id desc');
  const names = found.map((row) => row.name);
  const more = names.length > NAMES_LISTED ? ` and ${names.length - NAMES_LISTED} more` : '';
  const known =
    names.length === 0
      ? 'The ledger is empty: start one with `steelyard run FILE`.'
      : `The ledger has: ${names.slice(0, NAMES_LISTED).join(', ')}${more}.`;
  const hint = names.includes(`${name}.rehearsal`) ? ` Its rehearsal is named ${name}.rehearsal.` : '';
  return new InputError(`No campaign is named "${name}".${hint} ${known}`);
}

function readAttempts(sql: Sql, id: number): Promise<Attempt[]> {
  return rows<Attempt>(
    sql,
    `select a.engine, a.task, a.arm, a.sample, a.position, a.outcome, a.reason, a.tries,
       t.host, t.model, t.cli_version, t.fingerprint, t.stopped_by,
       t.input_tokens, t.cached_input_tokens, t.cache_write_tokens, t.output_tokens, t.reasoning_tokens,
       t.cost_usd, t.cli_total_tokens, t.visible_bytes, t.tool_tokens, t.context_tokens,
       t.responses, t.messages, t.tool_calls, t.command_output_bytes, t.mcp_output_bytes, t.changed_paths,
       t.patch_bytes, t.agent_ms, t.cpu_ms, t.peak_memory_bytes
     from ledger.attempts a left join ledger.tries t on t.id = a.try_id
     where a.campaign_id = $1`,
    [id],
  );
}

// Dollars are added as `numeric`, so that the total doesn't depend on the order of the rows.
function readSpend(sql: Sql, id: number): Promise<Spend> {
  return one<Spend>(
    sql,
    `select count(*) as tries, count(*) - count(t.spent_tokens) as unknown_tries,
       case when count(t.spent_tokens) = count(*) then coalesce(sum(t.spent_tokens), 0) end as tokens,
       case when count(t.spent_usd) = count(*) then coalesce(sum(t.spent_usd::numeric), 0) end as usd
     from ledger.attempts a join ledger.tries t on t.attempt_id = a.id
     where a.campaign_id = $1`,
    [id],
  );
}

function readObserved(sql: Sql, id: number): Promise<Observed[]> {
  return rows<Observed>(
    sql,
    `select a.engine, a.arm, i.receipt -> 'tools' as tools, c.receipt as catalogs
     from (
       select distinct on (engine, arm) engine, arm, try_id from ledger.attempts
       where campaign_id = $1 and outcome in ('solved', 'failed', 'unassessed')
       order by engine, arm, sample, task collate "C"
     ) a
     left join ledger.receipts i on (i.try_id, i.grading, i.kind) = (a.try_id, 0, 'inputs')
     left join ledger.receipts c on (c.try_id, c.grading, c.kind) = (a.try_id, 0, 'catalog')`,
    [id],
  );
}
