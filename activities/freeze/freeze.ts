import { resolve } from 'node:path';
import { InputError } from '../../campaign/errors.ts';
import { isMetered, isPaid, type Blobs, type Frozen, type Sandbox } from '../../campaign/frozen.ts';
import type { Gates } from '../../campaign/gates.ts';
import { FREE, moneyOf } from '../../campaign/spec-budget.ts';
import { MOST_ATTEMPTS } from '../../campaign/spec-limits.ts';
import { refuseMistakes, type Place } from '../../campaign/spec-place.ts';
import { freezeArm, programAt } from './arms.ts';
import { Inputs } from './inputs.ts';
import { readOutline, type Outline } from './outline.ts';
import { existing, pathAt } from './paths.ts';
import { pricesOf } from './prices.ts';
import { select, storedName, type Names, type Selection } from './selection.ts';
import { Tasks } from './tasks.ts';

/**
 * Reads a campaign file and every file that it names. The same inputs give the same result.
 * All mistakes are listed in one `InputError`. The `file` returned is absolute.
 */
export async function freeze(
  file: string,
  selection: Selection = {},
): Promise<{ frozen: Frozen; blobs: Blobs; file: string }> {
  const outline = await readOutline(file);
  const { root, settings, hidden } = outline;
  const { mistakes } = root.source;
  // A mistake in the file may be why a selected name is missing.
  const chosen = mistakes.length > 0 ? outline.names : select(outline.names, selection);
  const samples = selection.samples ?? settings.samples;
  checkSize(root, chosen, samples);

  const inputs = new Inputs();
  const sandbox = sandboxOf(outline);
  const engines = enginesOf(outline, chosen, selection);
  const chosenArms = among(outline.arms, chosen.arms);
  const arms = [];
  for (const arm of chosenArms)
    arms.push(await freezeArm(arm, chosen.engines, inputs, { ...sandbox, hidden }));
  const freezer = new Tasks(inputs, chosenArms, hidden);
  const tasks = [];
  for (const task of among(outline.tasks, chosen.tasks)) tasks.push(await freezer.freeze(task, task.corpus!));

  const rehearsal = selection.rehearse ?? false;
  const paid = engines.filter(({ kind }) => kind !== 'script').length;
  const attempts = paid * (chosen.tasks.length || 1) * (chosen.arms.length || 1) * samples;
  const money = isPaid({ rehearsal, engines })
    ? moneyOf(settings.budget, root.in('budget'), attempts, chosen.arms.length)
    : FREE;
  const prices = await pricesOf(settings.prices, root.in('prices'), { engines, arms, ...money });
  refuseMistakes(mistakes);

  const { time, memory, cpus, processes, output, patch } = settings.limits;
  const frozen: Frozen = {
    name: storedName(settings.name, chosen, selection),
    rehearsal,
    engines,
    arms,
    tasks,
    baseline: chosen.arms.find((name) => name === settings.baseline) ?? chosen.arms[0]!,
    samples,
    concurrency: settings.concurrency,
    retries: settings.retries,
    ...money,
    prices,
    limits: {
      time_ms: time,
      memory_bytes: memory,
      cpus,
      processes,
      output_bytes: output,
      patch_bytes: patch,
    },
    sandbox,
    stop_early: settings.stop_early,
    gates: gatesFor(settings.gates, chosen),
  };
  return { frozen, blobs: inputs.blobs, file: resolve(file) };
}

function among<T extends { name: string }>(list: T[], names: string[]): T[] {
  const wanted = new Set(names);
  return list.filter(({ name }) => wanted.has(name));
}

/** Gates on arms or engines that are all left out have nothing to say about this selection. */
function gatesFor(gates: Gates, chosen: Names): Gates {
  const kept = { ...gates };
  for (const key of ['arms', 'baselines', 'engines'] as const) {
    const names = gates[key]?.filter((name) => chosen[key === 'engines' ? key : 'arms'].includes(name));
    if (names?.length === 0) return {};
    if (names) kept[key] = names;
  }
  return kept;
}

function checkSize(root: Place, { engines, tasks, arms }: Names, samples: number): void {
  const attempts = engines.length * tasks.length * arms.length * samples;
  if (attempts <= MOST_ATTEMPTS) return;
  const [most, got] = [MOST_ATTEMPTS, attempts].map((count) => count.toLocaleString('en-US'));
  root
    .in('samples')
    .fault(`expected at most ${most} attempts, got ${got}. Take fewer samples, or split the campaign.`);
  refuseMistakes(root.source.mistakes);
}

function enginesOf(
  { root, engines }: Outline,
  chosen: Names,
  { model, effort }: Selection,
): Frozen['engines'] {
  const selected = among(engines, chosen.engines);
  const kinds = new Set(selected.filter(isMetered).map(({ kind }) => kind));
  if (root.source.mistakes.length === 0 && (model ? kinds.size !== 1 : effort && kinds.size === 0)) {
    const got = [...new Set(selected.map(({ kind }) => kind))].join(' and ');
    const option = model ? '--model' : '--effort';
    throw new InputError(
      `${option}: expected a codex, claude or gemini engine, got ${got}. Choose one with --engines.`,
    );
  }
  return selected.map((engine) => {
    if (!isMetered(engine)) return engine;
    const bin = engine.bin && programAt(root.in('engines', engine.name, 'bin'), engine.bin, 'file');
    return { ...engine, bin, model: model ?? engine.model, effort: effort ?? engine.effort };
  });
}

function sandboxOf({ root, settings: { sandbox }, hidden }: Outline): Sandbox {
  const hide = [...hidden].sort();
  if (sandbox === 'none') return { kind: 'none', network: 'open', read: [], write: [], hide };
  const pathsOf = (key: 'read' | 'write'): string[] =>
    sandbox[key].map((written, index) => {
      existing(root.in('sandbox', key, index), written, 'file or folder');
      return pathAt(root, written);
    });
  return {
    kind: 'bubblewrap',
    network: sandbox.network,
    read: pathsOf('read'),
    write: pathsOf('write'),
    hide,
  };
}
