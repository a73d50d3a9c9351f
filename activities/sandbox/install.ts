import { join } from 'node:path';
import { execa } from 'execa';
import { messageOf } from '../../campaign/errors.ts';
import { condaInstall, findConda, isInstalled, onPath, PROGRAMS } from '../host/programs.ts';
import { ISOLATION } from './bubblewrap.ts';

const PREFIX = join(PROGRAMS, 'bubblewrap');
let program: string | undefined;
let problem: Promise<string | null> | undefined;

/** The system's, else where ours is installed. */
export function bubblewrapPath(): string {
  return (program ??= onPath('bwrap') ?? join(PREFIX, 'bin/bwrap'));
}

/** Why this host can't make a sandbox, or null if it can. It installs bubblewrap where that is all it lacks. */
export function sandboxProblem(): Promise<string | null> {
  return (problem ??= trySandbox().catch(messageOf));
}

async function trySandbox(): Promise<string | null> {
  if (process.platform !== 'linux') return 'it needs Linux';
  if (!onPath('bwrap') && !isInstalled(PREFIX)) {
    const conda = findConda();
    if (!conda) return 'bubblewrap is not installed';
    await condaInstall(conda, 'bubblewrap', PREFIX);
  }
  const view = '--ro-bind / / --proc /proc --dev /dev'.split(' ');
  const { failed, stderr, shortMessage } = await execa(
    bubblewrapPath(),
    [...ISOLATION, ...view, '/bin/sh', '-c', ':'],
    { reject: false },
  );
  return failed ? stderr || String(shortMessage) : null;
}
