/** Tokens as the provider reported them. Unknown is null, never 0. */
export interface Usage {
  /** All input, cache reads and writes included. */
  input_tokens: number | null;
  cached_input_tokens: number | null;
  cache_write_tokens: number | null;
  /** All output, reasoning included. */
  output_tokens: number | null;
  reasoning_tokens: number | null;
}

export const USAGE_FIELDS = [
  'input_tokens',
  'cached_input_tokens',
  'cache_write_tokens',
  'output_tokens',
  'reasoning_tokens',
] as const;

export const UNKNOWN_USAGE: Usage = {
  input_tokens: null,
  cached_input_tokens: null,
  cache_write_tokens: null,
  output_tokens: null,
  reasoning_tokens: null,
};

/** A total with an unknown part is unknown. */
export function sumKnown(values: readonly (number | null)[]): number | null {
  let sum = 0;
  for (const value of values) {
    if (value === null) return null;
    sum += value;
  }
  return sum;
}

export function sumUsage(parts: readonly Usage[]): Usage {
  const sum = { ...UNKNOWN_USAGE };
  for (const field of USAGE_FIELDS) sum[field] = sumKnown(parts.map((part) => part[field]));
  return sum;
}

export function totalTokens(usage: Usage): number | null {
  return sumKnown([usage.input_tokens, usage.output_tokens]);
}
