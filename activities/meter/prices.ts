import { createRequire } from 'node:module';
import type * as Library from '@pydantic/genai-prices';
import type { MeteredKind } from '../../campaign/frozen.ts';
import type { Price, Rates } from '../../campaign/price.ts';

const PROVIDERS: Record<MeteredKind, string> = { codex: 'openai', claude: 'anthropic', gemini: 'google' };

/** Today's list price. Null where the library lacks the model, or its input or output rate: unknown isn't free. */
export function libraryPrice(kind: MeteredKind, model: string): Price | null {
  // Loaded here, because a runner whose models are all priced never needs it.
  const { calcPrice } = createRequire(import.meta.url)('@pydantic/genai-prices') as typeof Library;
  const listed = calcPrice({}, model, { providerId: PROVIDERS[kind] })?.model_price;
  if (listed?.input_mtok === undefined || listed.output_mtok === undefined) return null;
  const starts = Object.values(listed).flatMap((rate) =>
    typeof rate === 'object' ? rate.tiers.map((tier) => tier.start) : [],
  );
  const tiers = [...new Set(starts)]
    .toSorted((a, b) => a - b)
    .map((start) => ({ above_input_tokens: start, ...ratesAt(listed, start + 1) }));
  return { ...ratesAt(listed, 0), tiers };
}

function ratesAt(listed: Library.ModelPrice, inputTokens: number): Rates {
  const rate = (key: string): number | undefined => {
    const value = listed[key];
    if (typeof value !== 'object') return value;
    return value.tiers.findLast((tier) => inputTokens > tier.start)?.price ?? value.base;
  };
  const input = rate('input_mtok')!;
  const hour = rate('cache_write_1h_mtok');
  return {
    input,
    cached_input: rate('cache_read_mtok') ?? input,
    cache_write: rate('cache_write_mtok') ?? input,
    ...(hour !== undefined && { cache_write_1h: hour }),
    output: rate('output_mtok')!,
  };
}
