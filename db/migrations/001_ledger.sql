-- Tables are private, in the `ledger` schema. The views in `public` are the interface.
create schema ledger;

create table ledger.hosts (
  id text primary key,
  name text not null,
  -- The id of its Temporal namespace. Homes that share only a ledger can't take each other's work.
  namespace_id text not null,
  seen_at timestamptz not null default now()
);

create table ledger.blobs (
  digest text primary key,
  bytes bytea not null
);

create table ledger.campaigns (
  id bigint generated always as identity primary key,
  name text not null unique,
  kind text not null check (kind in ('paid', 'rehearsal', 'scripted', 'imported')),
  -- Null for runs recorded elsewhere. `json` keeps key order, which settings may depend on.
  frozen json,
  file text,
  baseline text not null,
  paired boolean not null default true,
  -- Its commands are someone else's, so it is never run.
  imported boolean not null default false,
  -- What an import knows about where its runs came from.
  source json,
  steelyard_version text not null,
  state text not null default 'running' check (state in ('running', 'paused', 'cancelled', 'halted', 'finished')),
  reason text,
  samples int not null,
  exploratory text[] not null default '{}',
  concurrency int not null default 1,
  budget_usd double precision,
  budget_tokens bigint,
  charged_usd double precision not null default 0,
  charged_tokens bigint not null default 0,
  errors_in_a_row int not null default 0,
  not_before timestamptz not null default '-infinity',
  -- The last round that the stopping rule has dealt with, and its decision if it stopped there.
  looked_round int not null default 0,
  stopped json,
  grading int not null default 1,
  created_at timestamptz not null default now()
);

create table ledger.inputs (
  campaign_id bigint not null references ledger.campaigns on delete cascade,
  digest text not null references ledger.blobs,
  primary key (campaign_id, digest)
);
create index on ledger.inputs (digest);

-- What could not be copied, as first seen on each host.
create table ledger.fingerprints (
  campaign_id bigint not null references ledger.campaigns on delete cascade,
  host text not null,
  subject text not null,
  digest text not null,
  primary key (campaign_id, host, subject)
);

create table ledger.blocks (
  id bigint generated always as identity primary key,
  campaign_id bigint not null references ledger.campaigns on delete cascade,
  sample int not null,
  state text not null default 'todo' check (state in ('todo', 'open', 'done')),
  -- Set while open, and kept once a try has been claimed there.
  host text
);
create index on ledger.blocks (campaign_id, state, id);

create table ledger.attempts (
  id bigint generated always as identity primary key,
  campaign_id bigint not null references ledger.campaigns on delete cascade,
  block_id bigint references ledger.blocks on delete cascade,
  engine text not null,
  task text not null,
  arm text not null,
  sample int not null,
  position int,
  outcome text not null default 'pending'
    check (outcome in ('solved', 'failed', 'unassessed', 'invalid', 'error', 'pending', 'running', 'skipped')),
  reason text,
  tries int not null default 0,
  -- The bound on launches. Only `resume` raises it.
  tries_left int not null default 0,
  -- Holds one try's cap against the budget.
  reserved boolean not null default false,
  -- The try whose figures are the attempt's.
  try_id uuid,
  unique (campaign_id, engine, task, sample, arm)
);
create index on ledger.attempts (block_id);
create index on ledger.attempts (campaign_id, outcome);
create index on ledger.attempts (campaign_id) where reserved;

create table ledger.tries (
  id uuid primary key default gen_random_uuid(),
  attempt_id bigint not null references ledger.attempts on delete cascade,
  number int not null,
  host text,
  -- claimed: may have been launched. recorded: its evidence is here. judged: it has an outcome.
  stage text not null default 'claimed' check (stage in ('claimed', 'recorded', 'judged')),
  -- Given up with its host. What arrives later is spend, and is never scored.
  abandoned boolean not null default false,
  cancelled boolean not null default false,
  outcome text not null default 'running',
  reason text,
  stopped_by text,
  model text,
  cli_version text,
  fingerprint text,
  -- The sum of completed responses.
  input_tokens bigint,
  cached_input_tokens bigint,
  cache_write_tokens bigint,
  output_tokens bigint,
  reasoning_tokens bigint,
  cost_usd double precision,
  -- Cut responses too.
  spent_tokens bigint,
  spent_usd double precision,
  -- What the budget counts: the spend, or where that is unknown at least the reservation.
  charged_tokens bigint not null default 0,
  charged_usd double precision not null default 0,
  cli_total_tokens bigint,
  visible_bytes bigint,
  tool_tokens bigint,
  context_tokens bigint,
  responses int,
  messages int,
  tool_calls int,
  command_output_bytes bigint,
  mcp_output_bytes bigint,
  changed_paths int,
  patch_bytes bigint,
  agent_ms double precision,
  cpu_ms double precision,
  peak_memory_bytes bigint,
  answer text,
  claimed_at timestamptz not null default now(),
  started_at timestamptz,
  ended_at timestamptz,
  unique (attempt_id, number)
);
create index on ledger.tries (host) where stage = 'claimed';
create index on ledger.tries (attempt_id)
  where spent_tokens is null and charged_tokens > 0 or spent_usd is null and charged_usd > 0;

create table ledger.responses (
  try_id uuid not null references ledger.tries on delete cascade,
  number int not null,
  state text not null,
  status int,
  failure text,
  detail text,
  retry_after_ms double precision,
  requested_model text,
  model text,
  input_tokens bigint,
  cached_input_tokens bigint,
  cache_write_tokens bigint,
  output_tokens bigint,
  reasoning_tokens bigint,
  cost_usd double precision,
  request_bytes bigint,
  started_at timestamptz,
  duration_ms double precision,
  primary key (try_id, number)
);

-- In the four tables below, `grading` 0 is what the run itself showed; 1 and up come from each grading.
create table ledger.issues (
  try_id uuid not null references ledger.tries on delete cascade,
  grading int not null,
  number int not null,
  stage text not null,
  reason text not null,
  effect text not null,
  primary key (try_id, grading, number)
);

create table ledger.receipts (
  try_id uuid not null references ledger.tries on delete cascade,
  grading int not null,
  kind text not null,
  receipt jsonb not null,
  primary key (try_id, grading, kind)
);

create table ledger.artifacts (
  try_id uuid not null references ledger.tries on delete cascade,
  grading int not null,
  name text not null,
  bytes bytea not null,
  -- Only the patch has one: its bytes as Postgres can show them.
  display text,
  primary key (try_id, grading, name)
);

create table ledger.verdicts (
  try_id uuid not null references ledger.tries on delete cascade,
  grading int not null,
  outcome text not null,
  reason text,
  judged_at timestamptz not null default now(),
  primary key (try_id, grading)
);

create view campaigns as
select name as campaign, name, kind, kind = 'rehearsal' as rehearsal, imported, state, reason, baseline, paired, samples,
  concurrency, budget_usd, budget_tokens, charged_usd, charged_tokens, cardinality(exploratory) > 0 as exploratory,
  stopped::jsonb, grading, steelyard_version, frozen::jsonb as spec, created_at
from ledger.campaigns;

create view attempts as
select c.name as campaign, a.engine, a.task, a.arm, a.sample, a.position, a.outcome,
  coalesce(a.reason, case when a.outcome = 'pending' then c.reason end) as reason, a.tries,
  t.number as try, t.host, t.model, t.cli_version, t.fingerprint, t.stopped_by,
  s.input_tokens, s.cached_input_tokens, s.cache_write_tokens,
  s.input_tokens - s.cached_input_tokens as uncached_input_tokens,
  s.output_tokens, s.reasoning_tokens, s.input_tokens + s.output_tokens as total_tokens, s.cost_usd,
  s.cli_total_tokens, s.visible_bytes, s.tool_tokens, s.context_tokens,
  s.responses, s.messages, s.tool_calls, s.command_output_bytes, s.mcp_output_bytes, s.changed_paths, s.patch_bytes,
  s.agent_ms, s.cpu_ms, s.peak_memory_bytes, t.started_at, t.ended_at, t.answer, p.display as patch
from ledger.attempts a
join ledger.campaigns c on c.id = a.campaign_id
left join ledger.tries t on t.id = a.try_id
-- Figures come from a scored try only, or an outage would pull every average down.
left join ledger.tries s on s.id = a.try_id and a.outcome in ('solved', 'failed', 'unassessed')
left join ledger.artifacts p on p.try_id = a.try_id and p.grading = 0 and p.name = 'patch';

create view ledger.try_keys as
select t.id as try_id, c.name as campaign, a.engine, a.task, a.arm, a.sample, a.position, t.number as try,
  a.try_id is not distinct from t.id and a.outcome in ('solved', 'failed', 'unassessed') as scored
from ledger.tries t
join ledger.attempts a on a.id = t.attempt_id
join ledger.campaigns c on c.id = a.campaign_id;

create view tries as
select c.name as campaign, a.engine, a.task, a.arm, a.sample, a.position, t.number as try, t.outcome, t.reason,
  a.try_id is not distinct from t.id and a.outcome in ('solved', 'failed', 'unassessed') as scored,
  t.abandoned, t.host, t.model, t.stopped_by,
  t.input_tokens, t.cached_input_tokens, t.cache_write_tokens,
  t.input_tokens - t.cached_input_tokens as uncached_input_tokens,
  t.output_tokens, t.reasoning_tokens, t.input_tokens + t.output_tokens as total_tokens, t.cost_usd,
  t.spent_tokens, t.spent_usd, t.charged_tokens, t.charged_usd,
  t.cli_total_tokens, t.input_tokens + t.output_tokens - t.cli_total_tokens as cli_gap_tokens,
  t.agent_ms, t.cpu_ms, t.peak_memory_bytes, t.claimed_at, t.started_at, t.ended_at
from ledger.tries t
join ledger.attempts a on a.id = t.attempt_id
join ledger.campaigns c on c.id = a.campaign_id;

create view responses as
select k.campaign, k.engine, k.task, k.arm, k.sample, k.try, k.scored, r.number as response, r.state, r.status,
  r.failure, r.detail, r.requested_model, r.model, r.input_tokens, r.cached_input_tokens, r.cache_write_tokens,
  r.input_tokens - r.cached_input_tokens as uncached_input_tokens, r.output_tokens, r.reasoning_tokens,
  r.input_tokens + r.output_tokens as total_tokens, r.cost_usd, r.request_bytes, r.started_at, r.duration_ms
from ledger.responses r join ledger.try_keys k using (try_id);

create view issues as
select k.campaign, k.engine, k.task, k.arm, k.sample, k.try, k.scored, i.grading, i.number as issue,
  i.stage, i.reason, i.effect
from ledger.issues i join ledger.try_keys k using (try_id);

create view receipts as
select k.campaign, k.engine, k.task, k.arm, k.sample, k.try, k.scored, r.grading, r.kind, r.receipt
from ledger.receipts r join ledger.try_keys k using (try_id);

create view artifacts as
select k.campaign, k.engine, k.task, k.arm, k.sample, k.try, k.scored, f.grading, f.name,
  length(f.bytes) as size_bytes, f.bytes
from ledger.artifacts f join ledger.try_keys k using (try_id);

create view verdicts as
select k.campaign, k.engine, k.task, k.arm, k.sample, k.try, k.scored, v.grading, v.outcome, v.reason, v.judged_at
from ledger.verdicts v join ledger.try_keys k using (try_id);

-- Roles belong to the cluster, so another database may have made this one.
do $$ begin
  create role steelyard_reader nologin;
exception when duplicate_object or unique_violation then null;
end $$;
grant steelyard_reader to current_user;
grant usage on schema public to steelyard_reader;
grant select on campaigns, attempts, tries, responses, issues, receipts, artifacts, verdicts to steelyard_reader;
