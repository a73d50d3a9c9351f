// The time of the whole `report` command, with Postgres up. Build first. Run: npx tsx bench/statistics-report.ts
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { generated, random, resultsOf } from '../test/analysis/results.ts';
import { store } from '../test/report/store.ts';
import { makeHome } from '../test/support/home.ts';
import { withLedger } from '../worker/services.ts';

const REPEATS = 3;
const SHAPES = {
  'many samples': (size: number) => ({ tasks: 20, arms: 2, samples: size / 40 }),
  'many tasks': (size: number) => ({ tasks: size / 10, arms: 2, samples: 5 }),
  'many arms': (size: number) => ({ tasks: 100, arms: size / 1000, samples: 10 }),
};

const home = makeHome();
process.env.STEELYARD_HOME = home.path;

async function seconds(name: string, format: string): Promise<number> {
  const output = join(home.folder, `report.${format}`);
  let best = Infinity;
  for (let repeat = 0; repeat < REPEATS; repeat++) {
    const start = performance.now();
    const { exitCode, stderr } = await home.steelyard([
      'report',
      name,
      '--format',
      format,
      '--output',
      output,
    ]);
    if (exitCode !== 0 || statSync(output).size === 0) throw new Error(stderr);
    best = Math.min(best, (performance.now() - start) / 1000);
  }
  return best;
}

try {
  await withLedger(async (ledger) => {
    for (const [shape, design] of Object.entries(SHAPES)) {
      for (const size of [10_000, 100_000]) {
        const { arms, ...rest } = design(size);
        const ratios = Object.fromEntries(Array.from({ length: arms }, (_, i) => [`arm-${i}`, i ? 0.8 : 1]));
        await store(
          ledger,
          resultsOf(generated(random(size), { ...rest, ratios }), {}, { name: `${shape} ${size}` }),
        );
      }
      await ledger.query('analyze');
      for (const format of ['text', 'json', 'md', 'csv']) {
        const [small, large] = [
          await seconds(`${shape} 10000`, format),
          await seconds(`${shape} 100000`, format),
        ];
        const figures = `10,000: ${small.toFixed(2)} s  100,000: ${large.toFixed(2)} s  ${(large / small).toFixed(1)}x`;
        console.log(`${shape.padEnd(12)}  ${format.padEnd(4)}  ${figures}`);
      }
    }
  });
} finally {
  await home.close();
}
