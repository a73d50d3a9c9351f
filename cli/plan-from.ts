import { POWER_PERCENT, samplesNeeded } from '../analysis/power.ts';
import { describeAmount } from '../campaign/budget.ts';
import { InputError } from '../campaign/errors.ts';
import type { Frozen } from '../campaign/frozen.ts';
import { plural } from '../campaign/text.ts';
import { readResults, type Results } from '../db/results.ts';
import { withLedger } from '../worker/services.ts';

export function readPilot(name: string): Promise<Results> {
  return withLedger((ledger) => readResults(ledger, name));
}

/** The samples and dollars that each of a pilot's comparisons needs, on the planned tasks or else its own. */
export function describeSize(pilot: Results, savingPercent: number, planned: Frozen | null): string {
  const { name, kind } = pilot.campaign;
  if (kind === 'rehearsal') {
    const advice = 'Run a few paid samples first.';
    throw new InputError(
      `--from: expected a real pilot, got the rehearsal ${name}, whose scripts never vary. ${advice}`,
    );
  }
  const tasks = planned?.tasks.length ?? new Set(pilot.attempts.map(({ task }) => task)).size;
  const needs = samplesNeeded(pilot, { savingPercent, tasks });
  if (needs.length === 0)
    throw new InputError(`--from: expected a pilot with two arms or more, got ${name} with one.`);
  const lines = needs.map(({ engine, baseline, arm, samples, attempts, usd }) => {
    const subject = `  ${engine}, ${arm} against ${baseline}`;
    if (samples === null) return `${subject}: the pilot has too few pairs to tell. Give it more samples.`;
    const cost = usd === null ? 'cost unknown' : `about ${describeAmount({ usd, tokens: null })}`;
    return `${subject}: ${plural(samples, 'sample')}, ${plural(attempts!, 'attempt')}, ${cost}`;
  });
  const goal = `an ${POWER_PERCENT}% chance of detecting a saving of ${savingPercent}% on ${plural(tasks, 'task')}`;
  const most = Math.max(...needs.map(({ samples }) => samples ?? 0));
  const overall =
    needs.length > 1 && most > 0
      ? [`For all of them, set \`samples: ${most}\`. Comparisons share their baseline's attempts.`]
      : [];
  return [`From the spread in ${name}, ${goal} takes:`, ...lines, ...overall].join('\n');
}
