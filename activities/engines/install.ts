import { existsSync } from 'node:fs';
import { mkdtemp, readdir, readFile, realpath, rm, stat, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { execa } from 'execa';
import { messageOf, SetupError } from '../../campaign/errors.ts';
import type { MeteredEngine } from '../../campaign/frozen.ts';
import { buildOnce } from '../host/files.ts';
import { CACHE } from '../host/home.ts';
import type { Cli } from './engine.ts';
import { CLIS } from './table.ts';

export interface LocatedCli {
  command: string[];
  /** What the sandbox must show, read-only and at the same paths: folders, or a lone program's files. */
  mounts: string[];
  /** As the CLI reports it. */
  version: string;
  /** The files to hash for drift. */
  fingerprint: string[];
}

const VERSION_FILE = 'reported-version';

/** By program and its change time, so that a worker notices an upgrade. */
const versions = new Map<string, string>();

export async function locateCli(
  engine: Pick<MeteredEngine, 'kind' | 'version' | 'bin'>,
): Promise<LocatedCli> {
  const cli = CLIS[engine.kind];
  return engine.version ? installed(cli, engine.version) : found(cli, engine.bin ?? cli.bin);
}

async function installed(cli: Cli, version: string): Promise<LocatedCli> {
  const entry = (folder: string): string => join(folder, 'node_modules', '.bin', cli.bin);
  const name = `${cli.kind}-${encodeURIComponent(version)}`;
  const folder = await buildOnce(join(CACHE, 'engines', name), async (draft) => {
    const spec = `${cli.npmPackage}@${version}`;
    const flags = ['--ignore-scripts', '--include=optional', '--no-audit', '--no-fund', '--no-global'];
    await execa('npm', ['install', '--prefix', draft, ...flags, spec], { cwd: draft }).catch(
      (error: unknown) => {
        throw new SetupError(
          `Could not install ${spec}. Check the engine's version and that npm can reach its registry, ` +
            `or name an installed program with bin.\n${messageOf(error).slice(0, 1000)}`,
        );
      },
    );
    await writeFile(join(draft, VERSION_FILE), await askVersion(await programOf(cli, entry(draft))));
  }).then((path) => realpath(path));
  return {
    command: commandOf(cli, await programOf(cli, entry(folder))),
    mounts: [folder],
    version: await readFile(join(folder, VERSION_FILE), 'utf8'),
    // Nothing writes to the folder once it is there, and the lock file has each package's hash.
    fingerprint: [join(folder, VERSION_FILE), join(folder, 'node_modules', '.package-lock.json')],
  };
}

async function found(cli: Cli, name: string): Promise<LocatedCli> {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const entry = (name.includes('/') ? [name] : folders.map((folder) => join(folder, name))).find(existsSync);
  if (!entry) {
    throw new SetupError(
      `Expected to find ${name}${name.includes('/') ? '' : ' on PATH'}, and it is not there. ` +
        `Give the engine "version: ${cli.pinned}" to have it installed from npm, or a bin that exists.`,
    );
  }
  const program = await programOf(cli, entry);
  const key = `${program} ${(await stat(program)).ctimeMs}`;
  if (!versions.has(key)) versions.set(key, await askVersion(program));
  return {
    command: commandOf(cli, program),
    mounts: await mountsOf(cli, program),
    version: versions.get(key)!,
    fingerprint: [program],
  };
}

function commandOf(cli: Cli, program: string): string[] {
  return cli.nodeFlags && program.endsWith('.js') ? ['node', ...cli.nodeFlags, program] : [program];
}

/** Skips npm's launcher, which costs a Node process and doesn't pass on SIGKILL. */
async function programOf(cli: Cli, entry: string): Promise<string> {
  const real = await realpath(entry).catch(() => {
    throw new SetupError(`This version of ${cli.npmPackage} has no ${cli.bin} program. Try ${cli.pinned}.`);
  });
  if (!real.includes(`/node_modules/${cli.npmPackage}/`)) return real;
  const platform = `${cli.npmPackage}-${process.platform}-${process.arch}`;
  const native = (createRequire(real).resolve.paths(platform) ?? [])
    .flatMap((modules) => [platform, `${platform}-musl`].map((name) => join(modules, name)))
    .flatMap((folder) => cli.natives.map((path) => join(folder, path)))
    .find(existsSync);
  return native ? realpath(native) : real;
}

/** A lone program's folder may hold anything, so only it and its helpers are shown. */
async function mountsOf(cli: Cli, program: string): Promise<string[]> {
  const modules = /^.*?\/node_modules(?=\/)/.exec(program)?.[0];
  if (modules) return [modules];
  const helpers = (await readdir(dirname(program))).filter((name) => name.startsWith(`${cli.bin}-`));
  const files = helpers.map((name) => join(dirname(program), name));
  const isProgram = await Promise.all(
    files.map((file) =>
      stat(file).then(
        (info) => info.isFile() && (info.mode & 0o111) > 0,
        () => false,
      ),
    ),
  );
  return [...new Set([program, ...files.filter((_, index) => isProgram[index])])];
}

async function askVersion(program: string): Promise<string> {
  const home = await mkdtemp(join(tmpdir(), 'steelyard-version-'));
  try {
    const PATH = [dirname(process.execPath), '/usr/local/bin', '/usr/bin', '/bin'].join(delimiter);
    const { stdout } = await execa(program, ['--version'], {
      cwd: home,
      env: { HOME: home, TMPDIR: home, PATH },
      extendEnv: false,
      stdin: 'ignore',
      timeout: 120_000,
    });
    return /\d+\.\d+\.\d+\S*/.exec(stdout)?.[0] ?? stdout.trim().slice(0, 100);
  } catch (error) {
    throw new SetupError(
      `Expected ${program} to run and print its version.\n${messageOf(error).slice(0, 1000)}`,
    );
  } finally {
    await rm(home, { recursive: true, force: true });
  }
}
