import { InvalidArgumentError } from 'commander';
import { freeze } from '../activities/freeze/freeze.ts';
import { modelsOf } from '../activities/freeze/prices.ts';
import { describeAmount, roomForTries } from '../campaign/budget.ts';
import { InputError } from '../campaign/errors.ts';
import { isMetered, isPaid, type Frozen } from '../campaign/frozen.ts';
import { blocksOf } from '../campaign/order.ts';
import { NO_AMOUNT, paidAttempts, times } from '../campaign/spec-budget.ts';
import { listed } from '../campaign/spec-place.ts';
import { plain, plural } from '../campaign/text.ts';
import { print, type Define } from './command.ts';
import { addSelection, type Selection } from './selection.ts';

const BLOCKS_SHOWN = 60;

const define: Define = (command) => {
  addSelection(command.argument('[file]', 'the campaign file'))
    .option('--from <pilot>', 'size the campaign from the results of this stored one')
    .option('--saving <percent>', 'with --from: the saving to detect', parsePercent, 20)
    .action(async (file: string | undefined, options: Selection & { from?: string; saving: number }) => {
      if (!file && !options.from)
        throw new InputError('Expected a campaign file or --from PILOT, got neither.');
      const frozen = file ? (await freeze(file, options)).frozen : null;
      const parts = frozen ? [describeMatrix(frozen), describeOrder(frozen), describeCeiling(frozen)] : [];
      if (options.from) {
        const { describeSize, readPilot } = await import('./plan-from.ts');
        parts.push(describeSize(await readPilot(options.from), options.saving, frozen));
      }
      print(plain(parts.join('\n\n')));
    });
};
export default define;

/** The most that a campaign can cost, and what that figure rests on. */
export function describeCeiling(frozen: Frozen): string {
  const { budget, per_attempt: cap, retries } = frozen;
  const notes = frozen.engines.flatMap((engine) =>
    engine.kind === 'command' ? commandNotes(frozen, engine) : [],
  );
  if (!isPaid(frozen)) {
    const why = frozen.rehearsal ? 'a rehearsal calls no provider' : 'the script engine calls no model';
    return [`It costs nothing: ${why}.`, ...notes].join('\n');
  }
  const attempts = paidAttempts(frozen);
  const all = times(cap, attempts * (retries + 1));
  const least = (unit: 'usd' | 'tokens'): number | null =>
    all[unit] && Math.min(all[unit], budget[unit] ?? Infinity);
  const tries = `${plural(attempts, 'attempt')} × ${plural(retries + 1, 'try', 'tries')} × ${describeAmount(cap)}`;
  const lines = [
    `It can cost at most ${describeAmount({ usd: least('usd'), tokens: least('tokens') })}.`,
    `That is the lesser of the budget (${describeAmount(budget)}) and every try at its cap (${tries}).`,
  ];
  if (frozen.engines.some(isMetered)) {
    lines.push(
      'Only the requests in flight can take it over that: a try pays for the response that crosses its cap.',
    );
  }
  const covered = roomForTries(budget, NO_AMOUNT, cap, 0);
  if (covered < attempts) {
    const share = `${covered.toLocaleString('en-US')} of ${plural(attempts, 'attempt')}`;
    lines.push(`The budget covers only ${share} at their cap. If it runs out, the rest stay pending.`);
  }
  return [...lines, ...notes].join('\n');
}

function commandNotes(frozen: Frozen, engine: Frozen['engines'][number]): string[] {
  const priced = frozen.arms.every((arm) => modelsOf({ engines: [engine], arms: [arm] }).size > 0);
  return [
    `Engine ${engine.name} is unmetered: caps are checked between tries, so a running try can pass its cap and the budget.`,
    frozen.sandbox.network !== 'open' &&
      `Engine ${engine.name} has no network unless the sandbox says \`network: open\`.`,
    !priced &&
      frozen.per_attempt.usd !== null &&
      `Engine ${engine.name} names no model to price, so each try is charged at its reservation.`,
  ].filter((note) => note !== false);
}

function describeMatrix(frozen: Frozen): string {
  const { engines, tasks, arms, samples } = frozen;
  const blocks = engines.length * tasks.length * samples;
  const counts = { engine: engines.length, task: tasks.length, arm: arms.length, sample: samples };
  const factors = Object.entries(counts).map(([word, count]) => plural(count, word));
  const engineRows = engines.map((engine) => {
    const pins = isMetered(engine) ? [engine.version, engine.model, engine.effort].filter(Boolean) : [];
    return ['Engine', `${engine.name} (${[engine.kind, ...pins].join(', ')})`];
  });
  return [
    `${frozen.name}: ${factors.join(' × ')} = ${plural(blocks * arms.length, 'attempt')}`,
    columns([
      ...engineRows,
      ['Tasks', listed(tasks.map(({ name }) => name))],
      ['Arms', listed(arms.map(({ name }) => (name === frozen.baseline ? `${name} (baseline)` : name)))],
      ['Blocks', `${blocks.toLocaleString('en-US')}, ${frozen.concurrency} at once`],
    ]),
  ].join('\n');
}

function describeOrder(frozen: Frozen): string {
  const round = frozen.engines.length * frozen.tasks.length;
  const rounds = Math.min(frozen.samples, Math.ceil(BLOCKS_SHOWN / round));
  const blocks = blocksOf(frozen, 1, rounds).slice(0, BLOCKS_SHOWN);
  const rows = blocks.map(({ sample, task, engine, arms }) => [`${sample}`, task, engine, listed(arms)]);
  const rest = round * frozen.samples - blocks.length;
  const table = columns([['Sample', 'Task', 'Engine', 'Order'], ...rows]);
  return rest > 0 ? `${table}\n  and ${plural(rest, 'more block')}` : table;
}

function columns(rows: string[][]): string {
  const widths = rows[0]!.map((_, column) => Math.max(...rows.map((row) => row[column]!.length)));
  return rows
    .map((row) => `  ${row.map((cell, at) => cell.padEnd(widths[at]!)).join('  ')}`.trimEnd())
    .join('\n');
}

function parsePercent(text: string): number {
  const percent = Number(text.replace(/%$/, ''));
  if (!(percent > 0 && percent < 100))
    throw new InvalidArgumentError('Expected a percentage between 0 and 100.');
  return percent;
}
