import fc from 'fast-check';
import { expect, test } from 'vitest';
import { chargeOf, roomForTries } from '../../campaign/budget.ts';
import { outcomeOf } from '../../campaign/outcome.ts';
import { sumKnown } from '../../campaign/usage.ts';

fc.configureGlobal({ seed: 1 });
const tokens = (count) => ({ usd: null, tokens: count });
const parts = fc.array(fc.option(fc.nat(1e6)));

test('the room is the most tries whose caps fit the budget', () => {
  fc.assert(
    fc.property(
      fc.nat(1e7),
      fc.nat(1e7),
      fc.integer({ min: 1, max: 1e5 }),
      fc.nat(50),
      (budget, charged, cap, reserved) => {
        const room = roomForTries(tokens(budget), tokens(charged), tokens(cap), reserved);
        if (room > 0) expect(charged + (reserved + room) * cap).toBeLessThanOrEqual(budget);
        expect(charged + (reserved + room + 1) * cap).toBeGreaterThan(budget);
      },
    ),
  );
});

test('a dollar budget split evenly covers its last try, after any number of others at their cap', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 1e6 }), fc.integer({ min: 1, max: 1000 }), (cents, attempts) => {
      const [usd, cap] = [cents / 100, cents / 100 / attempts];
      let charged = 0;
      for (let tries = 1; tries < attempts; tries++) charged += cap;
      expect(
        roomForTries({ usd, tokens: null }, { usd: charged, tokens: 0 }, { usd: cap, tokens: null }, 0),
      ).toBe(1);
    }),
  );
});

test('a charge is the spend where that is known, and otherwise no less than the cap or the known part', () => {
  fc.assert(
    fc.property(parts, fc.nat(1e6), (spend, cap) => {
      const known = sumKnown(spend.filter((part) => part !== null));
      expect(sumKnown(spend)).toBe(spend.includes(null) ? null : known);
      expect(chargeOf(spend, cap)).toBe(sumKnown(spend) ?? Math.max(cap, known));
    }),
  );
});

test('only notes leave a solve standing', () => {
  const issues = fc.array(
    fc.constantFrom('pending', 'error', 'invalid', 'failed', 'note').map((effect) => ({ effect })),
    { maxLength: 3 },
  );
  fc.assert(
    fc.property(issues, fc.boolean(), (found, assessed) => {
      expect(outcomeOf(found, assessed) === 'solved').toBe(
        assessed && found.every(({ effect }) => effect === 'note'),
      );
    }),
  );
});
