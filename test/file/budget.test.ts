import fc from 'fast-check';
import { expect, test } from 'vitest';
import { libraryPrice } from '../../activities/meter/prices.ts';
import { roomForTries } from '../../campaign/budget.ts';
import { evenShare, NO_AMOUNT } from '../../campaign/spec-budget.ts';
import { describeCeiling } from '../../cli/plan.ts';
import { frozenOf, refusal } from './project.ts';

const unpriced = { engines: { codex: { model: 'house-model' } } };

test('a missing cap is the even share of the paid attempts, and a cap may be in the other unit', async () => {
  const engines = { codex: { model: 'gpt-6.1-sol' }, script: {} };
  const frozen = await frozenOf({ engines, samples: 5, budget: { usd: 10, per_attempt: { tokens: 900 } } });
  expect([frozen.budget, frozen.per_attempt]).toEqual([
    { usd: 10, tokens: null },
    { usd: 1, tokens: 900 },
  ]);
});

test('even shares always fit the budget', () => {
  const counts = fc.integer({ min: 1, max: 10_000 });
  const property = fc.property(fc.integer({ min: 1, max: 1e7 }), counts, (cents, attempts) => {
    const budget = { usd: cents / 100, tokens: cents * 10_000 };
    expect(roomForTries(budget, NO_AMOUNT, evenShare(budget, attempts), 0)).toBeGreaterThanOrEqual(attempts);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('a rehearsal and a scripted campaign have no budget', async () => {
  for (const frozen of [
    await frozenOf(unpriced, { rehearse: true }),
    await frozenOf({ engines: { script: {} } }),
  ]) {
    expect([frozen.budget, frozen.per_attempt]).toEqual([NO_AMOUNT, NO_AMOUNT]);
    expect(describeCeiling(frozen)).toMatch(/^It costs nothing/);
  }
});

test('a budget must cover one block', async () => {
  const arms = { a: {}, b: {}, c: {} };
  await frozenOf({ arms, budget: { usd: 0.3, per_attempt: { usd: 0.1 } } });
  expect(await refusal({ arms, budget: { usd: 5, per_attempt: { usd: 2 } } })).toMatch(
    /at least \$6.00.* got \$5.00/,
  );
  expect(await refusal({ arms, budget: { tokens: 2 } })).toMatch(/something for each of 3 attempts/);
  expect(await refusal({ budget: { per_attempt: { usd: 1 } } })).toMatch(/got neither/);
});

test('dollars need a price, and tokens do not', async () => {
  const message = /expected a price for "house-model"/;
  expect(await refusal(unpriced)).toMatch(message);
  expect(await refusal({ ...unpriced, budget: { tokens: 100, per_attempt: { usd: 1 } } })).toMatch(message);
  expect(await refusal({ arms: { a: {}, b: { model: 'house-model' } } })).toMatch(message);
  expect(await refusal({ ...unpriced, prices: { 'house-model': { input: 1 } } })).toMatch(
    /both `input` and `output`/,
  );
  expect((await frozenOf({ ...unpriced, budget: { tokens: 100 } })).prices).toEqual({});
});

test("the file's prices are laid over the library's", async () => {
  const { prices } = await frozenOf({
    prices: { 'gpt-6.1-sol': { output: 7 }, helper: { input: 1, output: 2 } },
  });
  expect(prices['gpt-6.1-sol']).toMatchObject({
    input: libraryPrice('codex', 'gpt-6.1-sol').input,
    output: 7,
  });
  expect(prices.helper).toEqual({ input: 1, cached_input: 1, cache_write: 1, output: 2, tiers: [] });
});

test('the ceiling is the lesser of the budget and every try at its cap', async () => {
  const ceiling = async (campaign) => describeCeiling(await frozenOf(campaign));
  const roomy = await ceiling({ budget: { usd: 100, per_attempt: { usd: 2 } } });
  expect(roomy).toMatch(/at most \$12.00[^]*requests in flight.*\.$/);
  const tight = await ceiling({ samples: 5, budget: { usd: 9, per_attempt: { usd: 2 } } });
  expect(tight).toMatch(/at most \$9.00[^]*covers only 4 of 10 attempts/);
  const command = await ceiling({ engines: { command: { run: 'agent', format: 'codex' } } });
  expect(command).toMatch(
    /unmetered: caps are checked between tries[^]*no network[^]*charged at its reservation/,
  );
});
