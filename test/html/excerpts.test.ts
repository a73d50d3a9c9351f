import fc from 'fast-check';
import { expect, test } from 'vitest';
import { wholeItems } from '../../db/excerpts.ts';

test('any start of a JSON array gives exactly the items that end in it', () => {
  const text = fc.string({ unit: fc.constantFrom(...'{}[]"\\,é😀\na') });
  const item = fc.record({ text, args: fc.array(fc.record({ text })) }, { noNullPrototype: true });
  fc.assert(
    fc.property(fc.array(item), fc.nat(), (items, place) => {
      const all = Buffer.from(JSON.stringify(items));
      const size = 1 + (place % all.length);
      const ends = (i: number) => Buffer.byteLength(JSON.stringify(items.slice(0, i + 1))) - 1;
      expect(JSON.parse(wholeItems(all.subarray(0, size)))).toEqual(items.filter((_, i) => ends(i) <= size));
    }),
    { seed: 1, numRuns: 500 },
  );
});
