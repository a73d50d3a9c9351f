import { realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { parseArgsStringToArgv } from 'string-argv';
import { Document, isScalar, isSeq, visit, type Node, type YAMLMap } from 'yaml';
import { InputError } from '../../campaign/errors.ts';
import type { MeteredKind } from '../../campaign/frozen.ts';
import { shown } from '../../campaign/spec-place.ts';
import { freeze } from '../freeze/freeze.ts';
import { statOf } from '../freeze/paths.ts';
import { draftFromCommit } from './commit.ts';
import { writeNew, writtenPath } from './draft.ts';
import { commitOf, rootOf } from './history.ts';
import { JUNIT_ADVICE } from './junit.ts';
import { STARTER } from './starter.ts';

export const PINS: Record<MeteredKind, { version: string; model: string }> = {
  codex: { version: '0.177.4', model: 'gpt-6.1-sol' },
  claude: { version: '2.1.358', model: 'claude-sonnet-5-5' },
  gemini: { version: '0.72.0', model: 'gemini-3.8-flash' },
};

/** All of one length, so that the placebo differs from a treatment only in what it says. */
const INSTRUCTIONS = {
  mcp: 'Use the tools of the MCP server wherever they can do the job.',
  guided: 'Read only the lines that you need, and keep all output short.',
  placebo: 'This task concerns the files that are kept in the repository.',
};

const COMMENTS: Record<string, string> = {
  corpus: 'The agent sees all of this commit, so it must not hold the tasks folder beside this file.',
  engines: "The key comes from the worker's environment. Rehearsals need none.",
  samples: 'A pilot. `steelyard plan --from NAME` then says how many samples a verdict needs.',
  arms: 'The first arm is the baseline. To prove that a tool was used, add tools: { require: [server.TOOL] }.',
  tasks: 'Add tasks from real fixes with `steelyard import commit SHA --test "CMD"`.',
};

export interface InitOptions {
  repo: string;
  engine: MeteredKind;
  mcp?: string;
  placebo?: boolean;
  commit?: string;
  test?: string;
  junit?: string;
  setup?: string;
}

/** Writes a campaign and its first task, and gives the path of the campaign file. */
export async function scaffold(
  directory: string,
  options: InitOptions,
  warn: (line: string) => void = () => {},
): Promise<string> {
  if (options.test && !options.commit)
    throw new InputError('--test: expected --commit beside it, got none. Add it.');
  if (statOf(directory)?.isDirectory() === false) {
    throw new InputError(`Expected a folder to write in, got the file ${directory}. Choose another.`);
  }
  const folder = realFolder(resolve(directory));
  const repo = await rootOf(options.repo);
  const { name, task, files, parent, setup, hasJunit } = options.commit
    ? await draftFromCommit(repo, options.commit, options)
    : { ...STARTER, parent: await commitOf(repo, 'HEAD'), setup: undefined, hasJunit: true };
  const text = render({
    name:
      basename(repo, '.git')
        .match(/[A-Za-z\d]+/g)
        ?.join('-')
        .slice(0, 40) ?? 'campaign',
    corpus: { repo: writtenPath(folder, repo), sha: parent, setup: options.setup ?? setup },
    engines: { [options.engine]: { kind: options.engine, ...PINS[options.engine] } },
    samples: 4,
    budget: { usd: 25, per_attempt: { usd: 2 } },
    arms: {
      baseline: {},
      ...(options.mcp === undefined
        ? { guided: { instructions: INSTRUCTIONS.guided } }
        : { mcp: { instructions: INSTRUCTIONS.mcp, mcp: { server: serverOf(options.mcp, folder, repo) } } }),
      ...(options.placebo && { placebo: { instructions: INSTRUCTIONS.placebo } }),
    },
    tasks: { [name]: task },
  });
  const file = join(directory, 'campaign.yaml');
  await writeNew(folder, [{ path: 'campaign.yaml', bytes: text }, ...files], () => freeze(file));
  if (!hasJunit) warn(`Task ${name}: ${JUNIT_ADVICE}`);
  return file;
}

/** The real path that a folder has, or will have. */
function realFolder(path: string): string {
  return statOf(path) ? realpathSync(path) : join(realFolder(dirname(path)), basename(path));
}

/** The command's files are looked for from the current folder, then from the repository. */
function serverOf(line: string, folder: string, repo: string): object {
  if (/^https?:\/\//.test(line)) return { url: line };
  const words = parseArgsStringToArgv(line);
  const refuse = (expected: string, advice: string): never => {
    throw new InputError(`--mcp: expected ${expected}. ${advice}`);
  };
  if (/^\w+=/.test(line))
    refuse(
      'a command, got a variable first',
      "Leave it out, then add it to the server's `env` or `secrets`.",
    );
  if (words.length === 0 || words.some((word) => /^(&&|\|\|?|;|[<>])$/.test(word))) {
    refuse(`one command and its arguments, got ${shown(line)}`, 'Put anything more in a script.');
  }
  if (/^(npx|bunx|uvx|(pnpm|yarn) dlx|pipx run) /.test(line)) {
    const advice = 'Install the server and name its program, such as ./node_modules/.bin/NAME.';
    refuse(`an installed server, got ${words[0]}, which needs a network that the sandbox lacks`, advice);
  }
  const [command, ...args] = words.map((word, index) => {
    const [, flag = '', path = ''] = /^(--?[\w-]+=)?(.*)$/s.exec(word)!;
    if (path.startsWith('/') || (index === 0 && !path.includes('/'))) return word;
    const certain = /^\.\.?\/./.test(path);
    const found = [resolve(path), resolve(repo, path)].find((each) =>
      certain ? statOf(each) : statOf(each)?.isFile(),
    );
    if (!found && certain)
      refuse(`${path} here or in ${repo}, got no such file`, 'Build it, or correct the path.');
    return found ? flag + writtenPath(folder, found) : word;
  });
  return { command, args };
}

function render(campaign: object): string {
  const document = new Document(campaign);
  document.commentBefore =
    ' Every key is described in docs/campaign-file.md. `steelyard schema` prints them for editors.';
  for (const { key } of (document.contents as YAMLMap<Node>).items) {
    const comment = isScalar(key) && COMMENTS[String(key.value)];
    if (comment) Object.assign(key, { spaceBefore: true, commentBefore: ` ${comment}` });
  }
  visit(document, (_key, node) => {
    if (isSeq(node) && node.items.length <= 4) node.flow = true;
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
