import { realpathSync } from 'node:fs';
import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { simpleGit } from 'simple-git';
import { messageOf } from '../../campaign/errors.ts';
import type { Corpus } from '../../campaign/frozen.ts';
import { shown, type Place } from '../../campaign/spec-place.ts';
import { corpusSchema, type CorpusSpec } from '../../campaign/spec-task.ts';
import { checkFile, corpusFileSchema } from '../../campaign/spec.ts';
import { isWithin } from '../host/paths.ts';
import { existing, statOf } from './paths.ts';
import { readSource } from './read.ts';

const FULL_SHA = /^([0-9a-f]{40}|[0-9a-f]{64})$/i;
const REMOTE = /^((https?|ssh|git):\/\/[^\s-]|(\w[\w.-]*@)?\w[\w.-]+:(?!:|\/\/))/;
const LOOKUP_MS = 10_000;

/** Resolves the corpora of one campaign, asking git about each repository and commit once. */
export class Corpora {
  /** Corpus files and git directories: both hold what an agent must not see. */
  readonly hidden = new Set<string>();
  private readonly files = new Map<string, Place>();
  private readonly answers = new Map<string, Promise<string | Error>>();

  /** The mapping that describes a corpus: the one at `place`, or the root of the file named there. */
  open(place: Place): Place | null {
    if (typeof place.value !== 'string') return place;
    const file = existing(place, place.value, 'file');
    if (file === null) return null;
    if (!this.files.has(file)) {
      const root = readSource(file, place.source.mistakes);
      checkFile(corpusFileSchema, root);
      this.files.set(file, root);
      this.hidden.add(file);
    }
    return this.files.get(file)!;
  }

  /** Null where the corpus has a mistake. */
  async resolve(place: Place, inherited: Corpus | null = null): Promise<Corpus | null> {
    const spec: Partial<CorpusSpec> | undefined = corpusSchema.partial().loose().safeParse(place.value).data;
    if (!spec?.sha) return null;
    const repo = spec.repo ? await this.repoOf(place.in('repo'), spec.repo) : inherited?.repo;
    if (!repo) return null;
    await this.checkSha(place.in('sha'), repo, spec.sha);
    return { repo, sha: spec.sha.toLowerCase(), setup: spec.setup ?? (spec.repo ? null : inherited!.setup) };
  }

  /** Whether a file of a local repository is part of the commit, and so of every workspace. */
  async holds({ repo, sha }: Corpus, path: string): Promise<boolean> {
    if (!isWithin(path, repo)) return false;
    const answer = await this.git(repo, 'rev-parse', '--verify', `${sha}:${relative(repo, path)}`);
    return !(answer instanceof Error);
  }

  private async repoOf(place: Place, written: string): Promise<string | null> {
    if (/^(https?:\/\/([^/]*@|.*\?)|\w+:\/\/[^/]*:[^/]*@|[^/@:]+:[^/@]+@[^/]+:)/i.test(written)) {
      const advice = 'Use an SSH address or a git credential helper.';
      return place.fault(
        `expected a URL without a user, password or token, got one that would be stored. ${advice}`,
      );
    }
    if (REMOTE.test(written)) return written;
    const path = written.startsWith('file:///') ? fileURLToPath(written) : written;
    const repo = existing(place, path, 'file or folder');
    if (repo === null) return null;
    if (isBundle(repo)) {
      if ((await this.git('.', 'ls-remote', '--', repo)) instanceof Error) {
        return place.fault(
          `expected a git repository or bundle, got the file ${repo}. Give a repository's root.`,
        );
      }
      this.hidden.add(repo);
      return repo;
    }
    const folders = ['--path-format=absolute', '--git-dir', '--git-common-dir', '--show-prefix'];
    const answer = await this.git(repo, 'rev-parse', ...folders);
    if (answer instanceof Error) {
      return place.fault(`expected a git repository, got ${repo} (${reasonOf(answer)}). Give its root.`);
    }
    const [own, common, prefix] = answer.split('\n');
    if (prefix)
      return place.fault(`expected the root of a repository, got its folder ${prefix}. Give the root.`);
    for (const folder of [own!, common!]) this.hidden.add(realpathSync(folder));
    return repo;
  }

  /** The commit of a remote or a bundle is only proved when it is fetched. */
  private async checkSha(place: Place, repo: string, sha: string): Promise<void> {
    const local = repo.startsWith('/') && !isBundle(repo);
    const full = FULL_SHA.test(sha);
    if (full && !local) return;
    const named = await (local ? this.localCommit(repo, sha) : this.remoteCommit(repo, sha));
    if (named === sha.toLowerCase()) return;
    if (named) {
      place.fault(
        `expected the full SHA of a commit, got ${shown(sha)}, which names ${named} now. Write that.`,
      );
    } else if (full) {
      place.fault(
        `expected a commit of ${repo}, got ${sha}, which it lacks. Fetch it there, or correct the SHA.`,
      );
    } else {
      const got = `${shown(sha)}, which could not be looked up in ${repo}`;
      place.fault(
        `expected the full SHA of a commit, got ${got}. \`git rev-parse HEAD\` in a clone prints one.`,
      );
    }
  }

  private async localCommit(repo: string, name: string): Promise<string | null> {
    const answer = await this.git(repo, 'rev-parse', '--verify', '--end-of-options', `${name}^{commit}`);
    return answer instanceof Error ? null : answer.trim();
  }

  private async remoteCommit(repo: string, name: string): Promise<string | null> {
    const answer = await this.git('.', 'ls-remote', '--', repo, name, `${name}^{}`);
    if (answer instanceof Error) return null;
    const refs = new Map(answer.split('\n').map((line) => line.split('\t').reverse() as [string, string]));
    // A bundle doesn't say which commit an annotated tag names.
    const tags = repo.startsWith('/') ? [] : [`refs/tags/${name}^{}`, `refs/tags/${name}`];
    const candidates = [`${name}^{}`, name, ...tags, `refs/heads/${name}`];
    return candidates.map((ref) => refs.get(ref)).find(Boolean) ?? null;
  }

  private git(baseDir: string, ...args: string[]): Promise<string | Error> {
    const key = [baseDir, ...args].join('\0');
    const ask = async (): Promise<string> => simpleGit({ baseDir, timeout: { block: LOOKUP_MS } }).raw(args);
    if (!this.answers.has(key))
      this.answers.set(
        key,
        ask().catch((error: Error) => error),
      );
    return this.answers.get(key)!;
  }
}

function isBundle(repo: string): boolean {
  return statOf(repo)!.isFile();
}

function reasonOf(error: Error): string {
  return messageOf(error).split('\n')[0]!;
}
