import { existsSync } from 'node:fs';
import { readdir, rename, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { buildOnce } from '../activities/host/files.ts';
import { lock } from '../activities/host/lock.ts';
import { messageOf } from '../campaign/errors.ts';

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

/** The SDK offers its download only as part of starting a throwaway server. Gives the program's folder. */
export function downloadTemporal(folder: string): Promise<string> {
  return buildOnce(folder, async (draft) => {
    process.stderr.write(`Downloading the Temporal CLI into ${folder}\n`);
    const { TestWorkflowEnvironment } = await import('@temporalio/testing');
    const server = await TestWorkflowEnvironment.createLocal({
      server: { executable: { type: 'cached-download', downloadDir: draft } },
    }).catch((error: unknown) => {
      throw new Error(`The Temporal SDK could not download it: ${messageOf(error)}`);
    });
    await server.teardown();
    const [program] = await readdir(draft);
    await rename(join(draft, program!), join(draft, 'temporal'));
  });
}
