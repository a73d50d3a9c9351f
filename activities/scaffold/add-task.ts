import { readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { isMap, parseDocument, stringify } from 'yaml';
import { InputError } from '../../campaign/errors.ts';
import { isHolder, refuseMistakes } from '../../campaign/spec-place.ts';
import { Corpora } from '../freeze/corpus.ts';
import { statOf } from '../freeze/paths.ts';
import { readSource, readText } from '../freeze/read.ts';
import { draftFromCommit, type CommitDraft } from './commit.ts';
import { writeNew, writtenPath } from './draft.ts';
import { rootOf } from './history.ts';

/** Adds a task made from a commit to a campaign or corpus file. The repository defaults to that file's. */
export async function addCommitTask(
  file: string,
  revision: string,
  options: { repo?: string; test?: string; junit?: string; name?: string },
): Promise<Omit<CommitDraft, 'parent'>> {
  const root = readSource(file, []);
  if (!isHolder(root.value) || Array.isArray(root.value)) {
    root.fault(
      'expected a campaign or corpus file, got no mapping. `steelyard init --commit SHA` writes one.',
    );
  }
  const corpora = new Corpora();
  const place = root.in('repo').spot ? root : corpora.open(root.in('corpus'));
  const shared = place && (await corpora.resolve(place));
  refuseMistakes(root.source.mistakes);

  const repo = await rootOf(
    options.repo ?? (shared && statOf(shared.repo)?.isDirectory() ? shared.repo : '.'),
  );
  const { parent: sha, setup, ...draft } = await draftFromCommit(repo, revision, options);
  if (root.in('tasks', draft.name).spot || place?.in('tasks', draft.name).spot) {
    throw new InputError(`${file} has a task named ${draft.name} already. Choose another with --name.`);
  }
  const folder = realpathSync(dirname(resolve(file)));
  const corpus =
    repo === shared?.repo
      ? { sha, setup: shared.setup ? undefined : setup }
      : { repo: writtenPath(folder, repo), sha, setup };
  const edited = withTask(readText(file), draft.name, { corpus, ...draft.task });
  const lineEnd = readFileSync(file).includes('\r') ? '\r\n' : '\n';
  await writeNew(folder, draft.files, () => writeFileSync(file, edited.replaceAll('\n', lineEnd)));
  return draft;
}

function withTask(text: string, name: string, task: object): string {
  const document = parseDocument(text, { merge: true });
  const tasks = document.get('tasks', true);
  if (isMap(tasks) && !tasks.flow) {
    // Spliced in as text, so that no other byte of the file changes.
    const [start, end] = tasks.range!;
    const indent = ' '.repeat(start - text.lastIndexOf('\n', start) - 1);
    const entry = stringify({ [name]: task }, { lineWidth: 0 }).replace(/^(?=.)/gm, indent);
    return text.slice(0, end).replace(/\n?$/, '\n') + entry + text.slice(end);
  }
  if (!isMap(tasks)) document.set('tasks', document.createNode({}));
  document.setIn(['tasks', name], task);
  return /^\s*\{\s*"/.test(text)
    ? `${JSON.stringify(document, null, 2)}\n`
    : document.toString({ lineWidth: 0 });
}
