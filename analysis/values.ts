import { METRICS, type MetricName } from '../campaign/metrics.ts';
import type { Distribution } from './report-schema.ts';
import type { Attempt } from './results.ts';

type Value = (attempt: Attempt) => number | null;

const plus = (a: number | null, b: number | null): number | null => (a === null || b === null ? null : a + b);
const total: Value = (a) => plus(a.input_tokens, a.output_tokens);
const uncached: Value = (a) =>
  a.input_tokens === null || a.cached_input_tokens === null ? null : a.input_tokens - a.cached_input_tokens;

function weighted(weight: number): Value {
  return (a) => plus(plus(uncached(a), a.output_tokens), weight * (a.cached_input_tokens ?? 0));
}

export const VALUE: Record<MetricName, Value> = {
  total_tokens: total,
  input_tokens: (a) => a.input_tokens,
  cached_input_tokens: (a) => a.cached_input_tokens,
  cache_write_tokens: (a) => a.cache_write_tokens,
  uncached_input_tokens: uncached,
  output_tokens: (a) => a.output_tokens,
  reasoning_tokens: (a) => a.reasoning_tokens,
  cost_usd: (a) => a.cost_usd,
  weighted_0_tokens: weighted(0),
  weighted_25_tokens: weighted(0.25),
  weighted_100_tokens: total,
  concordant_total_tokens: total,
  context_tokens: (a) => a.context_tokens,
  tool_tokens: (a) => a.tool_tokens,
  visible_bytes: (a) => a.visible_bytes,
  concordant_context_tokens: (a) => a.context_tokens,
  responses: (a) => a.responses,
  messages: (a) => a.messages,
  tool_calls: (a) => a.tool_calls,
  command_output_bytes: (a) => a.command_output_bytes,
  mcp_output_bytes: (a) => a.mcp_output_bytes,
  tool_output_bytes: (a) => plus(a.command_output_bytes, a.mcp_output_bytes),
  changed_paths: (a) => a.changed_paths,
  patch_bytes: (a) => a.patch_bytes,
  agent_ms: (a) => a.agent_ms,
  cpu_ms: (a) => a.cpu_ms,
  peak_memory_bytes: (a) => a.peak_memory_bytes,
};

export const isConcordant = (name: MetricName): boolean => name.startsWith('concordant_');

/** The metrics that one attempt has by itself. */
export const ATTEMPT_METRICS = METRICS.filter((name) => !isConcordant(name));

export function sum(values: readonly number[]): number {
  let result = 0;
  for (const value of values) result += value;
  return result;
}

export function ascending(values: readonly number[]): ArrayLike<number> {
  // A typed array sorts faster, but costs more to make than a short list takes to sort.
  return values.length > 32 ? new Float64Array(values).sort() : values.toSorted((a, b) => a - b);
}

export function median(sorted: ArrayLike<number>): number {
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

export function nearestRank(sorted: ArrayLike<number>, percent: number): number {
  return sorted[Math.ceil((sorted.length * percent) / 100) - 1]!;
}

/** The sum of products about the means: n - 1 times the covariance. */
export function comoment(xs: readonly number[], ys: readonly number[]): number {
  const meanX = sum(xs) / xs.length;
  const meanY = sum(ys) / ys.length;
  let result = 0;
  for (let i = 0; i < xs.length; i++) result += (xs[i]! - meanX) * (ys[i]! - meanY);
  return result;
}

export function knownValues(attempts: readonly Attempt[], name: MetricName): number[] {
  const value = VALUE[name];
  const values: number[] = [];
  for (const attempt of attempts) {
    const known = value(attempt);
    if (known !== null) values.push(known);
  }
  return values;
}

export function distribution(
  scored: readonly Attempt[],
  name: MetricName,
  solved: number,
): Distribution | null {
  const values = knownValues(scored, name);
  const runs = values.length;
  if (runs === 0) return null;
  const sorted = ascending(values);
  const known = sum(values);
  const squares = comoment(values, values);
  const whole = runs === scored.length;
  return {
    runs,
    sum: whole ? known : null,
    per_solve: whole && solved > 0 ? known / solved : null,
    mean: known / runs,
    median: median(sorted),
    p95: nearestRank(sorted, 95),
    min: sorted[0]!,
    max: sorted[runs - 1]!,
    variance: runs > 1 ? squares / (runs - 1) : null,
    population_variance: squares / runs,
  };
}
