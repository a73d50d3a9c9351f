-- Each arm beside the baseline of the same engine, task and sample. Unpaired imports have no rows.
-- `valid` follows the same rule as the report (analysis/pairing.ts).
create view pairs as
select c.name as campaign, k.engine, k.task, k.sample, c.baseline, k.arm,
  judged.reason is null as valid, judged.reason,
  b.outcome as baseline_outcome, a.outcome as arm_outcome,
  b.position as baseline_position, a.position as arm_position,
  bt.model as baseline_model, at.model as arm_model,
  bt.input_tokens as baseline_input_tokens, at.input_tokens as arm_input_tokens,
  case when judged.reason is null then at.input_tokens - bt.input_tokens end as delta_input_tokens,
  bt.cached_input_tokens as baseline_cached_input_tokens, at.cached_input_tokens as arm_cached_input_tokens,
  case when judged.reason is null then at.cached_input_tokens - bt.cached_input_tokens end as delta_cached_input_tokens,
  bt.cache_write_tokens as baseline_cache_write_tokens, at.cache_write_tokens as arm_cache_write_tokens,
  case when judged.reason is null then at.cache_write_tokens - bt.cache_write_tokens end as delta_cache_write_tokens,
  bt.input_tokens - bt.cached_input_tokens as baseline_uncached_input_tokens,
  at.input_tokens - at.cached_input_tokens as arm_uncached_input_tokens,
  case when judged.reason is null then (at.input_tokens - at.cached_input_tokens) - (bt.input_tokens - bt.cached_input_tokens) end
    as delta_uncached_input_tokens,
  bt.output_tokens as baseline_output_tokens, at.output_tokens as arm_output_tokens,
  case when judged.reason is null then at.output_tokens - bt.output_tokens end as delta_output_tokens,
  bt.reasoning_tokens as baseline_reasoning_tokens, at.reasoning_tokens as arm_reasoning_tokens,
  case when judged.reason is null then at.reasoning_tokens - bt.reasoning_tokens end as delta_reasoning_tokens,
  bt.input_tokens + bt.output_tokens as baseline_total_tokens,
  at.input_tokens + at.output_tokens as arm_total_tokens,
  case when judged.reason is null then (at.input_tokens + at.output_tokens) - (bt.input_tokens + bt.output_tokens) end
    as delta_total_tokens,
  bt.cost_usd as baseline_cost_usd, at.cost_usd as arm_cost_usd,
  case when judged.reason is null then at.cost_usd - bt.cost_usd end as delta_cost_usd,
  bt.context_tokens as baseline_context_tokens, at.context_tokens as arm_context_tokens,
  case when judged.reason is null then at.context_tokens - bt.context_tokens end as delta_context_tokens,
  bt.tool_tokens as baseline_tool_tokens, at.tool_tokens as arm_tool_tokens,
  case when judged.reason is null then at.tool_tokens - bt.tool_tokens end as delta_tool_tokens,
  bt.visible_bytes as baseline_visible_bytes, at.visible_bytes as arm_visible_bytes,
  case when judged.reason is null then at.visible_bytes - bt.visible_bytes end as delta_visible_bytes,
  bt.agent_ms as baseline_agent_ms, at.agent_ms as arm_agent_ms,
  case when judged.reason is null then at.agent_ms - bt.agent_ms end as delta_agent_ms
from ledger.campaigns c
-- An import may lack either side of a pair, so the keys come from the blocks and the arms, not from one side.
cross join lateral (
  with declared as materialized (
    select e ->> 'name' as engine, a ->> 'name' as arm,
      coalesce(a -> 'engines' -> (e ->> 'name') ->> 'model', e ->> 'model') as model
    from json_array_elements(c.frozen -> 'engines') e, json_array_elements(c.frozen -> 'arms') a
  ), arms as materialized (
    select engine, ran.arm, own.model = base.model as same_model
    from (select distinct engine, arm from ledger.attempts where campaign_id = c.id and arm <> c.baseline) ran
    left join declared own using (engine, arm)
    left join (select engine, model from declared where arm = c.baseline) base using (engine)
  )
  select * from (select distinct engine, task, sample from ledger.attempts where campaign_id = c.id) blocks
  join arms using (engine)
) k
left join ledger.attempts b
  on (b.campaign_id, b.engine, b.task, b.sample, b.arm) = (c.id, k.engine, k.task, k.sample, c.baseline)
left join ledger.attempts a
  on (a.campaign_id, a.engine, a.task, a.sample, a.arm) = (c.id, k.engine, k.task, k.sample, k.arm)
left join ledger.tries bt on bt.id = b.try_id
left join ledger.tries at on at.id = a.try_id
cross join lateral (
  select case
    when 'skipped' in (b.outcome, a.outcome) then 'skipped'
    when coalesce(b.outcome, 'missing') not in ('solved', 'failed', 'unassessed')
      then c.baseline || ' ' || coalesce(b.outcome, 'missing')
    when coalesce(a.outcome, 'missing') not in ('solved', 'failed', 'unassessed')
      then k.arm || ' ' || coalesce(a.outcome, 'missing')
    when k.same_model and bt.model <> at.model then 'different models answered'
  end as reason
) judged
where c.paired and (b.id is not null or a.id is not null);

grant select on pairs to steelyard_reader;
