/** npm run bench -- [--corpus small|large|PATH]… [--rounds N] [--attempts N] [--only NAME] */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { execa } from 'execa';
import { CONTENDERS } from './contenders.ts';
import { generateCorpus } from './corpus.ts';
import { median, round } from './figures.ts';

const GENERATED = {
  small: { files: 1600, bytes: 10_000, attempts: 100 },
  large: { files: 30_000, bytes: 10_000, attempts: 40 },
};
const { values } = parseArgs({
  options: {
    corpus: { type: 'string', multiple: true, default: ['small', 'large'] },
    rounds: { type: 'string', default: '3' },
    attempts: { type: 'string' },
    only: { type: 'string', multiple: true, default: Object.keys(CONTENDERS) },
  },
});

for (const corpus of values.corpus) {
  // A copy, since the other two add worktrees to it.
  const repo = mkdtempSync(join(tmpdir(), 'corpus-'));
  const generated = GENERATED[corpus];
  if (generated) generateCorpus(repo, generated.files, generated.bytes);
  else await execa`git clone --quiet ${corpus} ${repo}`;
  const git = execa({ cwd: repo });
  await git`git gc --quiet`;
  const files = (await git`git ls-files`).stdout.split('\n');
  const work = {
    repo,
    sha: (await git`git rev-parse HEAD`).stdout,
    edited: files.find((file) => /^[\w/]+\.\w+$/.test(file)),
  };

  // The cost of each further attempt is the slope between a short run and the full one.
  const attempts = Number(values.attempts ?? generated?.attempts ?? 100);
  const few = 2 * Math.ceil(attempts / 10);
  const seconds = Object.fromEntries(values.only.map((name) => [name, { [few]: [], [attempts]: [] }]));
  for (let turn = 0; turn < Number(values.rounds); turn++) {
    for (const count of [few, attempts]) {
      for (const name of values.only.map((_, index) => values.only[(index + turn) % values.only.length])) {
        seconds[name][count].push(await CONTENDERS[name]({ ...work, attempts: count }));
        console.error(`${corpus}, ${name}, ${count} attempts: ${round(seconds[name][count].at(-1))} s`);
      }
    }
  }
  rmSync(repo, { recursive: true });

  const whole = (name) => median(seconds[name][attempts]);
  const further = (name) => (1000 * (whole(name) - median(seconds[name][few]))) / (attempts - few);
  const rowOf = (name) => ({
    'whole, s': round(whole(name)),
    'whole / Steelyard': round(whole(name) / whole(values.only[0])),
    'further attempt, ms': round(further(name)),
    'further / Steelyard': round(further(name) / further(values.only[0])),
  });
  console.log(`${corpus}: ${files.length} files, ${attempts} attempts, medians of ${values.rounds}`);
  console.table(Object.fromEntries(values.only.map((name) => [name, rowOf(name)])));
}
