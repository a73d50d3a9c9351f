import { realpathSync } from 'node:fs';
import type { Corpus, Frozen } from '../../campaign/frozen.ts';
import { armSchema, type ArmSpec } from '../../campaign/spec-arm.ts';
import { checkArm, checkNamed, checkTask } from '../../campaign/spec-checks.ts';
import { engineOf, engineSchema } from '../../campaign/spec-engine.ts';
import { isHolder, refuseMistakes, shown, type Place } from '../../campaign/spec-place.ts';
import { taskSchema, type TaskSpec } from '../../campaign/spec-task.ts';
import { campaignSchema, checkFile, soundEntries, soundSettings, type Entry } from '../../campaign/spec.ts';
import { Corpora } from './corpus.ts';
import { pathAt } from './paths.ts';
import { readSource } from './read.ts';
import type { Names } from './selection.ts';
import { heldOutPaths } from './tasks.ts';

/** The sound parts of a campaign file and its corpus file. The mistakes of the rest are in `root.source`. */
export interface Outline {
  root: Place;
  settings: ReturnType<typeof soundSettings>;
  /** Of the faulty parts too. */
  names: Names;
  engines: Frozen['engines'];
  arms: Entry<ArmSpec>[];
  tasks: (Entry<TaskSpec> & { corpus: Corpus | null })[];
  /** Real paths that no agent may read. */
  hidden: Set<string>;
}

export async function readOutline(file: string): Promise<Outline> {
  const root = readSource(file, []);
  if (!isHolder(root.value) || Array.isArray(root.value)) {
    root.fault(
      `expected a mapping with name, corpus, engines, arms and tasks, got ${shown(root.value)}. \`steelyard init\` writes one.`,
    );
    refuseMistakes(root.source.mistakes);
  }
  checkFile(campaignSchema, root);
  const corpora = new Corpora();
  const corpus = corpora.open(root.in('corpus'));
  const taskLists = corpus?.parent === null ? [corpus.in('tasks'), root.in('tasks')] : [root.in('tasks')];
  const names = {
    engines: root.in('engines').keys,
    arms: root.in('arms').keys,
    tasks: taskLists.flatMap((list) => list.keys),
  };
  const engines = soundEntries(engineSchema, root.in('engines')).map(({ name, spec, place }) => ({
    name,
    ...engineOf(spec, place),
  }));
  const arms = soundEntries(armSchema, root.in('arms'));
  for (const arm of arms) checkArm(arm, engines);

  const shared = corpus && (await corpora.resolve(corpus));
  const tasks: Outline['tasks'] = [];
  for (const task of taskLists.flatMap((list) => soundEntries(taskSchema, list))) {
    checkTask(task);
    const own = task.spec.corpus ? corpora.open(task.place.in('corpus')) : null;
    if (
      root.in('corpus').value === undefined &&
      !(typeof task.spec.corpus === 'string' || task.spec.corpus?.repo)
    ) {
      root
        .in('corpus')
        .fault('expected a repository for every task, got nothing. Add `corpus: { repo: …, sha: … }`.');
    }
    const resolved = own ? await corpora.resolve(own, shared) : shared;
    if (
      resolved &&
      task.spec.solution &&
      (await corpora.holds(resolved, pathAt(task.place, task.spec.solution)))
    ) {
      const advice = 'Pin a commit without the campaign, or move the campaign out of the repository.';
      task.place
        .in('solution')
        .fault(`expected a file that the agent can't read, got one in the corpus. ${advice}`);
    }
    tasks.push({ ...task, corpus: resolved });
  }
  const hidden = new Set([realpathSync(file), ...corpora.hidden, ...tasks.flatMap(heldOutPaths)]);
  const outline = { root, settings: soundSettings(root), names, engines, arms, tasks, hidden };
  checkNames(outline, corpus);
  return outline;
}

function checkNames({ root, settings, names, arms, tasks }: Outline, corpus: Place | null): void {
  for (const list of ['engines', 'arms', 'tasks'] as const) {
    const reported = list === 'tasks' ? corpus === null : !isHolder(root.in(list).value);
    if (names[list].length === 0 && !reported)
      root.in(list).fault('expected at least one, got none. Add one.');
  }
  if (settings.baseline) checkNamed(root.in('baseline'), settings.baseline, 'an arm', names.arms);
  for (const { spec, place } of arms) {
    for (const key of Object.keys(spec.engines))
      checkNamed(place.in('engines', key), key, 'an engine', names.engines);
  }
  for (const key of ['arms', 'baselines', 'engines'] as const) {
    const [what, known] = key === 'engines' ? ['an engine', names.engines] : ['an arm', names.arms];
    settings.gates[key]?.forEach((name, index) =>
      checkNamed(root.in('gates', key, index), name, what, known),
    );
  }
  // A corpus file serves many campaigns, so its scripts may name arms that this one lacks.
  for (const { name, spec, place } of tasks.filter((task) => task.place.source === root.source)) {
    if (corpus?.parent === null && corpus.in('tasks', name).spot) {
      place.fault(`expected a new name, got that of a task in ${corpus.source.file}. Rename one.`);
    }
    if (Array.isArray(spec.script)) continue;
    for (const key of Object.keys(spec.script ?? {})) {
      checkNamed(place.in('script', key), key, 'an arm', [...names.arms, 'default']);
    }
  }
}
