/** What a try has spent, against its cap. */
import type { Amount, MeteredKind } from '../../campaign/frozen.ts';
import { costUsd, type Price } from '../../campaign/price.ts';
import type { MeteredResponse } from '../../campaign/response.ts';
import { libraryPrice } from './prices.ts';

export interface TallyOptions {
  kind: MeteredKind;
  cap: Amount;
  prices: Record<string, Price>;
  /** As the campaign names it. */
  model: string;
}

export interface Tally {
  priceOf(response: MeteredResponse): Price | null;
  /** Replaces what was counted for the same response. `events` is the length of its stream. */
  count(response: MeteredResponse, events: number): void;
  /** Which responses reach the cap: the complete ones alone, only together with the cut ones, or neither. */
  reached(): 'complete' | 'cut' | null;
}

const BYTES_PER_TOKEN = 4;
const SNAPSHOT = /-(\d{8}|\d{4}-\d\d-\d\d)$/;

export function createTally({ kind, cap, prices, model: named }: TallyOptions): Tally {
  const given = new Map(Object.entries(prices));
  const listed = new Map<string, Price | null>();
  const spent = new Map<number, { complete: boolean; tokens: number; usd: number }>();

  function lookUp(model: string): Price | null {
    const price = given.get(model) ?? given.get(model.replace(SNAPSHOT, ''));
    if (price) return price;
    if (!listed.has(model)) listed.set(model, libraryPrice(kind, model));
    // The campaign may have priced an alias, such as `sonnet`.
    return listed.get(model) ?? (model.includes(named) ? given.get(named) : null) ?? null;
  }

  const priceOf = (response: MeteredResponse): Price | null =>
    lookUp(response.model ?? response.requested_model ?? named);

  function passes(parts: { tokens: number; usd: number }[]): boolean {
    return (['tokens', 'usd'] as const).some(
      (unit) => parts.reduce((sum, part) => sum + part[unit], 0) >= (cap[unit] ?? Infinity),
    );
  }

  return {
    priceOf,
    count(response, events) {
      // What the provider didn't report is guessed for the cap alone, so that no agent spends forever.
      const input = response.input_tokens || Math.ceil(response.request_bytes / BYTES_PER_TOKEN);
      const output = response.output_tokens ?? events;
      const free = response.state === 'refused';
      const price = free || cap.usd === null ? null : (priceOf(response) ?? lookUp(named));
      const guess = price && costUsd({ ...response, input_tokens: input, output_tokens: output }, price);
      spent.set(response.number, {
        complete: response.state === 'complete',
        tokens: free ? 0 : input + output,
        usd: response.cost_usd ?? guess ?? 0,
      });
    },
    reached() {
      const all = [...spent.values()];
      if (!passes(all)) return null;
      return passes(all.filter((part) => part.complete)) ? 'complete' : 'cut';
    },
  };
}
