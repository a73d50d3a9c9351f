import { isMetered, type Frozen, type MeteredKind } from '../../campaign/frozen.ts';
import type { Price } from '../../campaign/price.ts';
import { shown, type Place } from '../../campaign/spec-place.ts';
import type { CampaignSpec } from '../../campaign/spec.ts';

/** Every model that an attempt asks for, with the kind of CLI that asks. */
export function modelsOf({ engines, arms }: Pick<Frozen, 'engines' | 'arms'>): Map<string, MeteredKind> {
  const models = new Map<string, MeteredKind>();
  for (const engine of engines) {
    if (engine.kind === 'script') continue;
    for (const arm of arms) {
      const model = arm.engines[engine.name]?.model ?? engine.model;
      if (model !== null) models.set(model, isMetered(engine) ? engine.kind : engine.format);
    }
  }
  return models;
}

/** Loaded on demand, since the library's table is large. */
export async function priceInLibrary(kind: MeteredKind | undefined, model: string): Promise<Price | null> {
  const { libraryPrice } = await import('../meter/prices.ts');
  return kind ? libraryPrice(kind, model) : null;
}

/** The file may also price a model that no engine names, such as a sub-agent's. */
export async function pricesOf(
  overrides: CampaignSpec['prices'],
  place: Place,
  campaign: Pick<Frozen, 'engines' | 'arms' | 'per_attempt'>,
): Promise<Frozen['prices']> {
  const models = modelsOf(campaign);
  const prices = new Map<string, Price>();
  for (const model of new Set([...models.keys(), ...Object.keys(overrides)])) {
    const library = await priceInLibrary(models.get(model), model);
    const own = Object.hasOwn(overrides, model) ? overrides[model] : undefined;
    if (library) {
      // A price for cache writes replaces the library's for both lifetimes.
      const rates = own?.cache_write === undefined ? own : { ...own, cache_write_1h: own.cache_write };
      prices.set(model, {
        ...library,
        ...rates,
        tiers: library.tiers.map((tier) => ({ ...tier, ...rates })),
      });
    } else if (own?.input !== undefined && own.output !== undefined) {
      const { input, output, cached_input = input, cache_write = input } = own;
      prices.set(model, { input, cached_input, cache_write, output, tiers: [] });
    } else if (own) {
      place
        .in(model)
        .fault('expected both `input` and `output`, got less, and the price library has neither. Add both.');
    } else if (campaign.per_attempt.usd !== null && !place.in(model).spot) {
      const advice = `Add \`prices: { ${model}: { input: …, cached_input: …, output: … } }\` in dollars per million tokens, or budget in \`tokens\`.`;
      place
        .parent!.in('budget')
        .fault(`expected a price for ${shown(model)} to count dollars, got none. ${advice}`);
    }
  }
  return Object.fromEntries(prices);
}
