/** Provider usage and its price. `weighted_N` counts cached input at N%; `concordant` keeps pairs that both arms solved. */
export const USAGE_METRICS = [
  'total_tokens',
  'input_tokens',
  'cached_input_tokens',
  'cache_write_tokens',
  'uncached_input_tokens',
  'output_tokens',
  'reasoning_tokens',
  'cost_usd',
  'weighted_0_tokens',
  'weighted_25_tokens',
  'weighted_100_tokens',
  'concordant_total_tokens',
] as const;

/** What the `script` engine estimates in place of usage. */
export const ESTIMATE_METRICS = [
  'context_tokens',
  'tool_tokens',
  'visible_bytes',
  'concordant_context_tokens',
] as const;

export const ACTIVITY_METRICS = [
  'responses',
  'messages',
  'tool_calls',
  'command_output_bytes',
  'mcp_output_bytes',
  'tool_output_bytes',
  'changed_paths',
  'patch_bytes',
] as const;

/** These depend on the machine, so two runs of one offline campaign differ in them. */
export const HOST_METRICS = ['agent_ms', 'cpu_ms', 'peak_memory_bytes'] as const;

export const METRICS = [...USAGE_METRICS, ...ESTIMATE_METRICS, ...ACTIVITY_METRICS, ...HOST_METRICS] as const;
export type MetricName = (typeof METRICS)[number];

/** Each headline metric, over the pairs that both arms solved. */
export const CONCORDANT = {
  total_tokens: 'concordant_total_tokens',
  context_tokens: 'concordant_context_tokens',
} as const;

export function isEstimate(name: string): boolean {
  return (ESTIMATE_METRICS as readonly string[]).includes(name);
}
