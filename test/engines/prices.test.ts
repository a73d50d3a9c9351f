import { calcPrice, findProvider } from '@pydantic/genai-prices';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { libraryPrice } from '../../activities/meter/prices.ts';
import { costUsd } from '../../campaign/price.ts';
import { UNKNOWN_USAGE } from '../../campaign/usage.ts';

test.each([
  ['codex', 'openai'],
  ['claude', 'anthropic'],
  ['gemini', 'google'],
])('%s costs what the library says, in every tier', (kind, providerId) => {
  const models = findProvider({ providerId })
    .models.map(({ id }) => id)
    .filter((id) => libraryPrice(kind, id));
  expect(models.length).toBeGreaterThan(10);
  const count = fc.oneof(fc.constantFrom(0, 1, 100_000, 200_000, 272_000), fc.nat(150_000));
  const counts = fc.tuple(count, count, count, count, count);
  fc.assert(
    fc.property(fc.constantFrom(...models), counts, (model, [fresh, read, brief, long, output_tokens]) => {
      const price = libraryPrice(kind, model);
      const hour = price.cache_write_1h === undefined ? 0 : long;
      const shared = {
        input_tokens: fresh + read + brief + hour,
        cache_write_tokens: brief + hour,
        output_tokens,
      };
      const theirs = calcPrice({ ...shared, cache_read_tokens: read, cache_write_1h_tokens: hour }, model, {
        providerId,
      });
      expect(costUsd({ ...shared, cached_input_tokens: read }, price, hour)).toBeCloseTo(
        theirs.total_price,
        9,
      );
    }),
    { seed: 3, numRuns: 500 },
  );
});

test('an unknown model or count has no price', () => {
  expect(libraryPrice('claude', 'no-such-model')).toBeNull();
  expect(costUsd(UNKNOWN_USAGE, libraryPrice('codex', 'gpt-5.5'))).toBeNull();
});
