import fc from 'fast-check';
import { expect, test } from 'vitest';
import { blocksOf } from '../../campaign/order.ts';

const named = (count) => Array.from({ length: count }, (_, index) => ({ name: `${index}` }));
const matrices = fc
  .tuple(...[2, 7, 14, 30].map((max) => fc.integer({ min: 1, max })))
  .map(([engines, arms, tasks, samples]) => ({
    engines: named(engines),
    arms: named(arms),
    tasks: named(tasks),
    samples,
  }));
const always = (check) => fc.assert(fc.property(matrices, check), { seed: 1, numRuns: 300 });

/** The gap between the commonest and the rarest of `kinds` kinds of thing. */
function spread(things, kinds) {
  const counts = new Map();
  for (const thing of things) counts.set(thing, (counts.get(thing) ?? 0) + 1);
  return (
    Math.max(0, ...counts.values()) - (counts.size < kinds || kinds === 0 ? 0 : Math.min(...counts.values()))
  );
}
const positions = (blocks, n) =>
  spread(
    blocks.flatMap(({ arms }) => arms.map((arm, at) => `${arm}@${at}`)),
    n * n,
  );
const successions = (blocks, n) =>
  spread(
    blocks.flatMap(({ arms }) => arms.slice(1).map((arm, at) => `${arms[at]}>${arm}`)),
    n * (n - 1),
  );
const rowsOf = (n) => (n % 2 ? 2 * n : n);

test('every cell is in one block, round by round', () => {
  always((matrix) => {
    const blocks = blocksOf(matrix);
    const cells = blocks.flatMap((block) =>
      block.arms.map((arm) => [block.engine, block.task, block.sample, arm].join()),
    );
    const size = matrix.engines.length * matrix.tasks.length * matrix.arms.length * matrix.samples;
    expect([cells.length, new Set(cells).size]).toEqual([size, size]);
    expect(blocks.every((block, at) => at === 0 || block.sample >= blocks[at - 1].sample)).toBe(true);
  });
});

test('on each engine, positions and successions are as even as the number of blocks allows', () => {
  always((matrix) => {
    const n = matrix.arms.length;
    const blocks = blocksOf(matrix).filter(({ engine }) => engine === matrix.engines.at(-1).name);
    expect(positions(blocks, n)).toBe(blocks.length % n === 0 ? 0 : 1);
    expect(successions(blocks, n)).toBeLessThanOrEqual(blocks.length % rowsOf(n) === 0 ? 0 : 1 + (n % 2));
  });
});

test('within a task they are even after each full design, and never drift', () => {
  always((matrix) => {
    const n = matrix.arms.length;
    const blocks = blocksOf(matrix).filter(({ engine }) => engine === '0');
    const most = matrix.samples % rowsOf(n) === 0 ? 0 : 1 + (n % 2);
    for (const { name } of matrix.tasks) {
      const own = blocks.filter(({ task }) => task === name);
      expect(Math.max(positions(own, n), successions(own, n))).toBeLessThanOrEqual(most);
    }
  });
});

test('adding samples changes no earlier block', () => {
  always((matrix) => {
    const more = { ...matrix, samples: matrix.samples + 3 };
    expect([...blocksOf(matrix), ...blocksOf(more, matrix.samples + 1)]).toEqual(blocksOf(more));
  });
});
