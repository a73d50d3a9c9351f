import { writeFile } from 'node:fs/promises';
import type { Command } from 'commander';
import { InputError, messageOf } from '../campaign/errors.ts';
import { plural } from '../campaign/text.ts';
import { readResults } from '../db/results.ts';
import { readDetails } from '../db/transfer/runs.ts';
import { withLedger } from '../worker/services.ts';
import { print, say, type Define } from './command.ts';

interface Options {
  output?: string;
  arm?: string;
}

const define: Define = (command) => {
  const add = (name: string, description: string, otherwise: string): Command =>
    command
      .command(name, { isDefault: name === 'bundle' })
      .description(description)
      .argument('<name>', 'the campaign')
      .option('-o, --output <file>', `write to this file, or with - to stdout (default: ${otherwise})`);
  add(
    'bundle',
    'a checksummed evidence bundle without local paths or secrets (the default)',
    'NAME.tar.gz',
  ).action(async (name: string, { output }: Options) =>
    (await import('./export-bundle.ts')).exportBundle(name, output),
  );
  add('runs', 'a CSV row for each attempt, which `import runs` reads', 'stdout').action(exportRuns);
  add('aggregate', "two arms' means and savings, as ScalaSemantic's aggregate JSON", 'stdout')
    .option('--arm <arm>', 'the arm to set against the baseline, where there are several')
    .action(exportAggregate);
};
export default define;

async function exportRuns(name: string, { output }: Options): Promise<void> {
  const { writeCsv } = await import('../report/runs/write-csv.ts');
  await write(output, writeCsv(await withLedger((ledger) => readResults(ledger, name))));
}

async function exportAggregate(name: string, { output, arm }: Options): Promise<void> {
  const { aggregate } = await import('../report/runs/aggregate.ts');
  const { LEAST_RUNS } = await import('../report/runs/read-raw.ts');
  const { json, leftOut, fewestRuns } = await withLedger(async (ledger) =>
    aggregate(await readResults(ledger, name), await readDetails(ledger, name), arm),
  );
  await write(output, `${JSON.stringify(json, null, 2)}\n`);
  if (leftOut > 0)
    say(
      `Left out ${plural(leftOut, 'attempt')}: unscored, without usage, or on a task that only one arm ran.`,
    );
  if (fewestRuns < LEAST_RUNS)
    say(`The format asks for ${LEAST_RUNS} runs of each arm on each task, and one has only ${fewestRuns}.`);
}

async function write(output: string | undefined, text: string): Promise<void> {
  if (output === undefined || output === '-') return print(text);
  await writeFile(output, text).catch((error: unknown) => {
    throw new InputError(`Can't write to ${output}: ${messageOf(error)}`);
  });
}
