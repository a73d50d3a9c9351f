/** The only place that reaches a remote, and the only one where the user's git configuration counts. */
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { isAbsolute, join } from 'node:path';
import { SetupError, messageOf } from '../../campaign/errors.ts';
import { plain } from '../../campaign/text.ts';
import { buildOnce, digestOf } from '../host/files.ts';
import { withLock } from '../host/lock.ts';
import { writeGitDir } from './objects.ts';
import { ProgramError, git, throwIfDiskFull } from './programs.ts';

const NO_PROMPTS = {
  GIT_TERMINAL_PROMPT: '0',
  GIT_ASKPASS: '',
  SSH_ASKPASS: 'false',
  SSH_ASKPASS_REQUIRE: 'force',
  GCM_INTERACTIVE: 'never',
};

const SETTINGS = [
  'core.hooksPath=/dev/null',
  'gc.auto=0',
  'maintenance.auto=false',
  // A pack appears whole, so a commit that is in the cache has all its files, even after a kill.
  'fetch.unpackLimit=1',
];

/** Returns a bare repository in the cache that holds the commit. Once it does, the remote is left alone. */
export function fetchCommit(home: string, repo: string, sha: string): Promise<string> {
  const cache = join(home, 'corpora', 'repos', digestOf(repo).slice(0, 16));
  return withLock(`${cache}.fetch.lock`, async () => {
    const fetch = (...args: string[]): Promise<string | null> =>
      reach(['fetch', '--no-tags', '--no-recurse-submodules', ...args], { GIT_DIR: cache });
    await buildOnce(cache, (draft) => startCache(repo, draft));
    if (await hasCommit(cache, sha)) return cache;

    await rm(join(cache, 'shallow.lock'), { force: true });
    await fetch('--depth=1', '--', repo, `${sha}:refs/pinned/${sha}`);
    if (await hasCommit(cache, sha)) return cache;

    // Some servers give out only what a ref names.
    const deepen = existsSync(join(cache, 'shallow')) ? ['--unshallow'] : [];
    const complaint = await fetch(...deepen, '--', repo, '+refs/*:refs/all/*');
    if (await hasCommit(cache, sha)) return cache;
    if (complaint) throw unreachable(repo, complaint);
    throw new SetupError(
      `The repository ${shown(repo)} has no commit ${sha}. Push the commit there, or correct \`sha\`.`,
    );
  });
}

/** A local clone links the objects instead of packing them again, and brings those that no ref reaches. */
async function startCache(repo: string, draft: string): Promise<void> {
  if (!isAbsolute(repo)) return writeGitDir(draft);
  const complaint = await reach(['clone', '--bare', '--template=', '--', repo, draft], {});
  if (complaint) throw unreachable(repo, complaint);
}

async function hasCommit(cache: string, sha: string): Promise<boolean> {
  try {
    return (await git(cache, ['cat-file', '-t', sha], { cwd: cache })).toString() === 'commit\n';
  } catch (error) {
    if (error instanceof ProgramError) return false;
    throw error;
  }
}

/** Runs git with the user's credentials. Returns its complaint if it fails. */
async function reach(args: string[], variables: Record<string, string>): Promise<string | null> {
  const { simpleGit } = await import('simple-git');
  // Git's other variables would point it at the repository of a hook or an alias that started us.
  const inherited = Object.entries(process.env).filter(
    ([name]) =>
      !name.startsWith('GIT_') || /^GIT_(SSH|SSL|HTTP|PROXY|ALLOW|EXEC|CONFIG_(?!PARAMETERS))/.test(name),
  );
  const env = { ...Object.fromEntries(inherited), ...NO_PROMPTS, LC_ALL: 'C', ...variables };
  const client = simpleGit({
    baseDir: '/',
    config: SETTINGS,
    allowEnvironment: Object.keys(env),
    allowConfig: ['*'],
    unsafe: { allowUnsafeTemplateDir: true, allowUnsafeHooksPath: true },
  });
  try {
    await client.env(env).raw(args);
    return null;
  } catch (error) {
    throwIfDiskFull(messageOf(error));
    return messageOf(error).trim();
  }
}

function unreachable(repo: string, complaint: string): SetupError {
  return new SetupError(
    `Can't fetch from ${shown(repo)}. Check \`repo\`, and that \`git ls-remote\` reads it without asking for ` +
      `a password (use a credential helper or an SSH agent). Git said:\n${shown(complaint)}`,
  );
}

/** Without the password or token that a URL may carry. */
export function shown(text: string): string {
  return plain(text.replace(/(https?:\/\/)[^/\s]*@/g, '$1'));
}
