import type { Usage } from './usage.ts';

/** Dollars per million tokens. */
export interface Rates {
  input: number;
  cached_input: number;
  cache_write: number;
  /** Anthropic's one-hour cache. Left out, it is twice `input`, as for every model they list. */
  cache_write_1h?: number;
  output: number;
}

/** A tier's rates apply to the whole of a response whose input passes its threshold. */
export interface Price extends Rates {
  tiers: (Rates & { above_input_tokens: number })[];
}

/** The cost of one response. `hourWrites` is the part of its cache writes that is kept for an hour. */
export function costUsd(usage: Usage, price: Price, hourWrites = 0): number | null {
  const { input_tokens: input, output_tokens: output } = usage;
  if (input === null || output === null) return null;
  const rates = price.tiers.findLast((tier) => input > tier.above_input_tokens) ?? price;
  const cached = usage.cached_input_tokens ?? 0;
  const written = usage.cache_write_tokens ?? 0;
  const fresh = Math.max(0, input - cached - written);
  return (
    (fresh * rates.input +
      cached * rates.cached_input +
      (written - hourWrites) * rates.cache_write +
      hourWrites * (rates.cache_write_1h ?? 2 * rates.input) +
      output * rates.output) /
    1e6
  );
}
