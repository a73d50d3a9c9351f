import { realpathSync } from 'node:fs';
import { messageOf } from '../../campaign/errors.ts';
import type { AnswerCheck, Corpus, Files, Settings, Task, Verifier } from '../../campaign/frozen.ts';
import type { ArmSpec } from '../../campaign/spec-arm.ts';
import { scriptsOf } from '../../campaign/spec-checks.ts';
import { isHolder, type Place } from '../../campaign/spec-place.ts';
import type { TaskSpec } from '../../campaign/spec-task.ts';
import type { Entry } from '../../campaign/spec.ts';
import { itemsOf, type Inputs } from './inputs.ts';
import { existing, lineage, pathAt, statOf } from './paths.ts';
import { readSource, textAt } from './read.ts';

/** The real paths of a task's held-out folders and solution. */
export function heldOutPaths({ spec, place }: Entry<TaskSpec>): string[] {
  return [spec.verify?.files, spec.answer?.files, spec.solution]
    .flatMap((written) => (written ? pathAt(place, written) : []))
    .flatMap((path) => (statOf(path) ? realpathSync(path) : []));
}

/** Freezes the tasks of one campaign. Many tasks may share a folder, which is read once. */
export class Tasks {
  private readonly inputs: Inputs;
  private readonly arms: Entry<ArmSpec>[];
  /** For each folder, something hidden that lies below it. */
  private readonly above: Map<string, string>;
  private readonly folders = new Map<string, Files>();

  constructor(inputs: Inputs, arms: Entry<ArmSpec>[], hidden: Set<string>) {
    this.inputs = inputs;
    this.arms = arms;
    const secrets = [...hidden].filter((path) => !path.split('/').includes('.git'));
    this.above = new Map(
      secrets.flatMap((path) =>
        lineage(path)
          .slice(1)
          .map((folder) => [folder, path]),
      ),
    );
  }

  async freeze(entry: Entry<TaskSpec>, corpus: Corpus): Promise<Task> {
    const { name, spec, place } = entry;
    const solution = spec.solution && existing(place.in('solution'), spec.solution, 'file');
    return {
      name,
      corpus,
      prompt: (spec.prompt_file ? textAt(place.in('prompt_file'), spec.prompt_file) : spec.prompt) ?? '',
      overlay: this.overlay(place.in('overlay'), spec.overlay),
      protect: spec.protect,
      allow: spec.allow ?? null,
      verify: spec.verify ? this.verifier(place.in('verify'), spec.verify) : null,
      answer: spec.answer ? await this.answer(place.in('answer'), spec.answer) : null,
      rules: { ...spec.rules, fail_first: [spec.rules.fail_first].flat() },
      solution: solution ? this.inputs.file(place.in('solution'), solution) : null,
      script: scriptsOf(entry, this.arms),
    };
  }

  private overlay(place: Place, written: string | undefined): Files | null {
    const folder = written && existing(place, written, 'folder');
    const secret = folder && this.above.get(folder);
    if (!secret) return folder ? this.folder(place, folder) : null;
    return place.fault(
      `expected a folder that the agent may read, got one that holds ${secret}. Move that out.`,
    );
  }

  private verifier(place: Place, spec: NonNullable<TaskSpec['verify']>): Verifier {
    const folder = spec.files && existing(place.in('files'), spec.files, 'folder');
    const files = folder ? this.folder(place.in('files'), folder) : null;
    return { files, run: spec.run, time_ms: spec.time, junit: spec.junit ?? null };
  }

  private async answer(place: Place, spec: NonNullable<TaskSpec['answer']>): Promise<AnswerCheck> {
    const { equals = null, includes, excludes, run } = spec;
    const schema = spec.schema ? await schemaOf(place.in('schema'), spec.schema) : null;
    return {
      equals,
      includes,
      excludes,
      schema,
      script: run ? this.verifier(place, { ...spec, run }) : null,
    };
  }

  private folder(place: Place, folder: string): Files {
    if (!this.folders.has(folder)) this.folders.set(folder, this.inputs.files(place, itemsOf(place, folder)));
    return this.folders.get(folder)!;
  }
}

async function schemaOf(place: Place, written: string | Settings): Promise<Settings | null> {
  const file = typeof written === 'string' && existing(place, written, 'file');
  if (file === null) return null;
  const schema = file ? readSource(file, place.source.mistakes).value : written;
  const { compileAnswerSchema } = await import('../../campaign/spec-answer.ts');
  try {
    if (!isHolder(schema)) throw new Error('it is not a mapping');
    compileAnswerSchema(schema);
    return schema;
  } catch (error) {
    return place.fault(
      `expected a JSON Schema, got one that does not compile: ${messageOf(error)}. Correct it.`,
    );
  }
}
