import type { Frozen } from './frozen.ts';

export interface Block {
  engine: string;
  task: string;
  sample: number;
  /** In the order in which they run. */
  arms: string[];
}

type Matrix = Record<'engines' | 'arms' | 'tasks', { name: string }[]> & Pick<Frozen, 'samples'>;

/**
 * The blocks, round by round: a round is one sample of every task and engine. A block's order doesn't depend
 * on `samples`, so adding samples changes no earlier block.
 */
export function blocksOf(frozen: Matrix, fromSample = 1, toSample: number = frozen.samples): Block[] {
  const blocks: Block[] = [];
  for (let sample = fromSample; sample <= toSample; sample++) {
    for (const [index, task] of frozen.tasks.entries()) {
      const row = rowOf(frozen.arms.length, frozen.tasks.length, index, sample - 1);
      for (const engine of frozen.engines) {
        const arms = row.map((arm) => frozen.arms[arm]!.name);
        blocks.push({ engine: engine.name, task: task.name, sample, arms });
      }
    }
  }
  return blocks;
}

/**
 * A row of a Williams design: a Latin square, and for an odd number of arms its mirror image too.
 * Blocks take the rows in turn, which balances the whole after every round. That alone would hand a task the
 * same few rows for ever, so each time the tasks come back to their first rows, the design is rotated.
 */
function rowOf(arms: number, tasks: number, task: number, round: number): number[] {
  const rows = arms % 2 === 0 ? arms : 2 * arms;
  const turn = round * tasks + task;
  const rotation = Math.floor(round / (rows / gcd(tasks, rows)));
  const shifts = gcd(tasks, arms);
  const shift = turn + (rotation % shifts);
  const mirrored = rows > arms && (Math.floor(turn / arms) + Math.floor(rotation / shifts)) % 2 === 1;
  // The first row is 0, 1, n-1, 2, n-2, …
  const row = Array.from(
    { length: arms },
    (_, at) => ((at % 2 ? (at + 1) / 2 : arms - at / 2) + shift) % arms,
  );
  return mirrored ? row.reverse() : row;
}

function gcd(a: number, b: number): number {
  return b === 0 ? a : gcd(b, a % b);
}
