import type { Attempt, CampaignRow, Observed, Results, Spend } from '../analysis/results.ts';
import { getCampaign } from './campaigns.ts';
import { one, rows, type Sql } from './ledger.ts';

export type { Results };

export async function readResults(sql: Sql, name: string): Promise<Results> {
  const { id } = await getCampaign(sql, name);
  const campaign = await one<CampaignRow>(
    sql,
    `select name, kind, frozen, baseline, paired, source, steelyard_version, state, samples, exploratory,
       stopped, grading
     from ledger.campaigns where id = $1`,
    [id],
  );
  const free = campaign.frozen?.engines.filter(({ kind }) => kind === 'script').map((engine) => engine.name);
  return {
    campaign,
    attempts: await readAttempts(sql, id),
    spend: await readSpend(sql, id, free ?? []),
    observed: await readObserved(sql, id),
  };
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
function readSpend(sql: Sql, id: number, freeEngines: string[]): Promise<Spend> {
  return one<Spend>(
    sql,
    `select count(*) as tries, count(*) - count(tokens) as unknown_tries,
       case when count(tokens) = count(*) then coalesce(sum(tokens), 0) end as tokens,
       case when count(usd) = count(*) then coalesce(sum(usd), 0) end as usd,
       coalesce(sum(tokens), 0) as known_tokens, coalesce(sum(usd), 0) as known_usd
     from (
       select case when a.engine = any($2) then 0 else t.spent_tokens end as tokens,
         case when a.engine = any($2) then 0 else t.spent_usd::numeric end as usd
       from ledger.attempts a join ledger.tries t on t.attempt_id = a.id
       where a.campaign_id = $1
     ) spent`,
    [id, freeEngines],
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
