import picomatch from 'picomatch';
import { InputError } from '../../campaign/errors.ts';
import { listed, shown } from '../../campaign/spec-place.ts';
import { name as nameSchema } from '../../campaign/spec-values.ts';
import { shellQuote } from '../../campaign/text.ts';
import type { Draft, DraftFile } from './draft.ts';
import { withJunit } from './junit.ts';
import { changesOf, commitMessage, commitOf, git, gitText, parentOf, type Change } from './history.ts';

const TEST_FOLDER = /(^|\/)(tests?|specs?|e2e|testdata|__(tests|snapshots|mocks|fixtures)__)\//i;
const TEST_FILE =
  /(^|\/)(tests?[._-][^/]*|conftest\.py|[^/]*([._-](test|spec|unittest)s?|[a-z\d]Tests?)\.[^/]+)$/;
/** Files at the root through which a patch could change what the test command does. */
const RUNNER_FILES = picomatch(
  [
    'package.json',
    '{jest,vitest,vite}.config.*',
    '.mocharc*',
    'pytest.ini',
    'tox.ini',
    'setup.cfg',
    'pyproject.toml',
    '.rspec',
  ],
  { dot: true },
);
const TEST_COMMANDS = { 'package.json': 'npm test', 'go.mod': 'go test ./...', 'Cargo.toml': 'cargo test' };
const MODES: Record<string, DraftFile['kind']> = { '100755': 'executable', '120000': 'link' };
const DELETED = '000000';
const SUBMODULE = '160000';

export interface CommitDraft extends Draft {
  /** The commit that the agent starts from. */
  parent: string;
  setup?: string;
  hasJunit: boolean;
}

/** Makes a task of a real fix: its test changes are held out, and the rest is the solution. */
export async function draftFromCommit(
  repo: string,
  revision: string,
  options: { test?: string; junit?: string; name?: string },
): Promise<CommitDraft> {
  const sha = await commitOf(repo, revision);
  const parent = await parentOf(repo, sha);
  const { tests, sources } = split(await changesOf(repo, parent, sha), sha);
  const message = await commitMessage(repo, sha);
  if (!message)
    throw new InputError(
      `Expected a message to use as the prompt, got none in ${sha}. Choose another commit.`,
    );
  const name = nameOf(options.name, message, sha);
  const root = (await gitText(repo, ['ls-tree', '-z', '--name-only', parent])).split('\0');
  const test = options.test ?? Object.entries(TEST_COMMANDS).find(([file]) => root.includes(file))?.[1];
  if (!test)
    throw new InputError(`Expected the command that runs the tests of ${repo}, got none. Pass --test "CMD".`);

  const exclusions = tests.map(({ path }) => `:(exclude,literal)${path}`);
  const patch = await git(repo, [
    'diff-tree',
    '-r',
    '-p',
    '--binary',
    '--no-renames',
    parent,
    sha,
    '--',
    '.',
    ...exclusions,
  ]);
  const files: DraftFile[] = [{ path: `tasks/${name}/solution.patch`, bytes: patch }];
  for (const { path, mode, blob } of tests.filter((change) => change.mode !== DELETED)) {
    const bytes = await git(repo, ['cat-file', 'blob', blob]);
    files.push({ path: `tasks/${name}/hidden/${path}`, bytes, kind: MODES[mode] });
  }
  // Held-out files can only add and replace, so the command removes the tests that the commit did.
  const deleted = tests.filter(({ mode }) => mode === DELETED).map(({ path }) => shellQuote(path));
  const runner = root.filter((file) => RUNNER_FILES(file) && !sources.some(({ path }) => path === file));
  const hooks = tests.some(({ path }) => path.endsWith('.py')) ? ['**/conftest.py'] : [];
  const kept = ['the tests', ...runner].join(', ');
  const scripts = root.includes('package.json')
    ? await gitText(repo, ['cat-file', 'blob', `${parent}:package.json`])
    : '';
  const { run, report } = options.junit ? { run: test, report: options.junit } : withJunit(test, scripts);
  const task = {
    prompt: `${message}\n\nMake this change. Do not edit, add or remove any of these: ${kept}.\n`,
    protect: [...tests.map(({ path }) => literalGlob(path)), ...runner, ...hooks],
    verify: {
      files: `./tasks/${name}/hidden`,
      run: deleted.length > 0 ? `rm -f -- ${deleted.join(' ')}; ${run}` : run,
      ...(report && { junit: { report } }),
    },
    solution: `./tasks/${name}/solution.patch`,
  };
  return {
    name,
    task,
    files,
    parent,
    hasJunit: report !== undefined,
    setup: root.includes('package-lock.json') ? 'npm ci' : undefined,
  };
}

function split(changes: Change[], sha: string): { tests: Change[]; sources: Change[] } {
  const isTest = ({ path }: Change): boolean => TEST_FOLDER.test(path) || TEST_FILE.test(path);
  const tests = changes.filter(isTest);
  const sources = changes.filter((change) => !isTest(change));
  const refuse = (expected: string, got: Change[], advice: string): never => {
    throw new InputError(
      `Expected a commit that ${expected}, but ${sha} changes: ${listed(got.map(({ path }) => path))}. ${advice}`,
    );
  };
  if (tests.every(({ mode }) => mode === DELETED)) {
    refuse('adds or edits a test', changes, 'Tests are known by names such as test/, *.test.* and *_test.*.');
  }
  if (sources.length === 0)
    refuse('changes source as well as tests', changes, 'Choose one that holds the fix.');
  const odd = changes.filter(
    (change) => change.mode === SUBMODULE || (isTest(change) && change.path.includes('\uFFFD')),
  );
  if (odd.length > 0) refuse('moves no submodule and names its tests in UTF-8', odd, 'Choose another.');
  return { tests, sources };
}

function nameOf(given: string | undefined, message: string, sha: string): string {
  const words =
    message
      .split('\n')[0]!
      .toLowerCase()
      .match(/[a-z\d]+/g) ?? [];
  const name = given ?? [...words.slice(0, 4), sha.slice(0, 7)].join('-').slice(-64).replace(/^-/, '');
  const [issue] = nameSchema.safeParse(name).error?.issues ?? [];
  if (issue) throw new InputError(`--name ${shown(name)}: ${issue.message}`);
  return name;
}

function literalGlob(path: string): string {
  return path.replace(/[\\*?[\]{}()!+@|^$"]/g, '\\$&');
}
