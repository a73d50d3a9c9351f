/** Finding a program on this host, or installing it from conda-forge. */
import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import which from 'which';
import { CACHE } from './home.ts';
import { lock } from './lock.ts';

export const PROGRAMS: string = join(CACHE, 'services');

export function onPath(name: string): string | null {
  const path = which.sync(name, { nothrow: true });
  return path && resolve(path);
}

export function findConda(): string | null {
  return ['micromamba', 'mamba', 'conda'].map(onPath).find(Boolean) ?? null;
}

/** A conda prefix can't be renamed into place, so this file says that it is whole. */
const INSTALLED = '.installed';

export function isInstalled(prefix: string): boolean {
  return existsSync(join(prefix, INSTALLED));
}

/** Installs a conda-forge package once across processes, and gives its `bin` folder. */
export async function condaInstall(conda: string, spec: string, prefix: string): Promise<string> {
  const held = await lock(`${prefix}.lock`);
  try {
    if (!isInstalled(prefix)) {
      process.stderr.write(`Installing ${spec} from conda-forge into ${prefix}\n`);
      await rm(prefix, { recursive: true, force: true });
      const { execa } = await import('execa');
      const { failed, all } = await execa(
        conda,
        ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '-c', 'conda-forge', spec],
        // It inherits the lock, in case it outlives this command.
        { stdio: ['ignore', 'pipe', 'pipe', held.fd as 3], all: true, reject: false },
      );
      if (failed) throw new Error(`${basename(conda)} could not install it:\n${all.trim().slice(-1000)}`);
      await writeFile(join(prefix, INSTALLED), '');
    }
    return join(prefix, 'bin');
  } finally {
    held.release();
  }
}
