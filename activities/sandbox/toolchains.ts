/** Which folders outside the system's must be shown so that the programs on the user's PATH still work. */
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { isWithin } from '../host/paths.ts';

export const SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/etc', '/opt', '/nix', '/sys'];

/** Their shims look for the real programs under HOME, which is the profile here, unless a variable says where. */
const MANAGERS = [
  ['RUSTUP_HOME', '.rustup', 'rustup'],
  ['VOLTA_HOME', '.volta', 'volta'],
  ['ASDF_DATA_DIR', '.asdf', 'asdf'],
] as const;

export interface Toolchains {
  folders: string[];
  env: { PATH: string } & Record<string, string>;
}

export function findToolchains(path: string = process.env.PATH ?? '', home: string = homedir()): Toolchains {
  const mayShow = (folder: string): boolean => existsSync(folder) && !isWithin(home, realpathSync(folder));
  const inSystem = (folder: string): boolean =>
    SYSTEM.some((system) => isWithin(folder, system) && !(isWithin(home, system) && isWithin(folder, home)));
  // Steelyard's own Node comes last, for the servers and CLIs that need one.
  const entries = [...path.split(delimiter), dirname(process.execPath)];
  const bins = [...new Set(entries.filter((entry) => isAbsolute(entry) && mayShow(entry)))];
  const env: Toolchains['env'] = { PATH: bins.join(delimiter) };

  // A link may lead to more links: pipx's `pytest` to an environment, and its `python` to an installation.
  const reached = new Set(bins);
  for (const bin of reached) for (const linked of linkedFolders(bin)) reached.add(linked);
  const folders = new Set([...reached].flatMap((bin) => [bin, ...installationOf(bin, home)]));
  for (const [variable, usual, marker] of MANAGERS) {
    const folder = process.env[variable] ?? join(home, usual);
    if (bins.some((bin) => isWithin(bin, folder) || existsSync(join(bin, marker))))
      folders.add((env[variable] = folder));
  }

  const shown = [...folders].filter((folder) => !inSystem(folder) && mayShow(folder));
  return {
    folders: shown.filter((one) => !shown.some((other) => other !== one && isWithin(one, other))),
    env,
  };
}

/** The `bin` folders that the links in a PATH folder lead to, as pipx and Homebrew make them. */
function linkedFolders(bin: string): string[] {
  if (/^\/(usr\/)?s?bin$/.test(bin)) return [];
  try {
    return readdirSync(bin, { withFileTypes: true })
      .filter((entry) => entry.isSymbolicLink() && existsSync(join(bin, entry.name)))
      .map((entry) => realpathSync(join(bin, entry.name)))
      .map((target) => (basename(dirname(target)) === 'bin' ? dirname(target) : target));
  } catch {
    return []; // not a folder, or not ours to list
  }
}

/** A prefix is shown only if it holds an installation: `~/.cargo` has credentials, and a checkout has the fix. */
function installationOf(bin: string, home: string): string[] {
  const modules = /^.*?\/node_modules(?=\/)/.exec(bin);
  if (modules) return [modules[0]];
  const prefix = dirname(bin);
  const has = (name: string): boolean => existsSync(join(prefix, name));
  if (!['bin', 'shims'].includes(basename(bin)) || prefix === home) return [];
  if (prefix === join(home, '.local')) return [join(prefix, 'lib')];
  const managed = ['versions', 'installs', 'Cellar'].some(has);
  return managed || (['lib', 'libexec'].some(has) && !has('.git')) ? [prefix] : [];
}
