/** A sandboxed shell command that costs nothing to repeat: `setup`, a verifier, an answer script. */
import {
  closeSync,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  readSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { SetupError } from '../../campaign/errors.ts';
import { isPaid, type Frozen, type Sandbox } from '../../campaign/frozen.ts';
import { openBox } from './box.ts';
import { sandboxProblem } from './install.ts';
import { withScratch } from './scratch.ts';
import { supervise, type Exit, type Watch } from './supervise.ts';
import { viewOf } from './view.ts';

const LOG_BYTES = 2 ** 20;

/** Where no sandbox can be made, free work goes on without one and paid work is refused. */
export async function sandboxInForce(frozen: Frozen): Promise<Sandbox> {
  const problem = frozen.sandbox.kind === 'none' ? null : await sandboxProblem();
  if (problem === null) return frozen.sandbox;
  if (!isPaid(frozen)) return { ...frozen.sandbox, kind: 'none' };
  throw new SetupError(
    `A paid agent needs a sandbox, and this host can't make one: ${problem}. Run \`steelyard doctor\`, ` +
      'or write `sandbox: none` in the campaign to give the agent all your files and the network.',
  );
}

export interface ShellRun {
  sandbox: Sandbox;
  workspace: string;
  command: string;
  limits: Watch['limits'];
  stdin?: string;
  env?: Record<string, string>;
}

export function runShell(home: string, run: ShellRun): Promise<Exit & { log: Buffer }> {
  return withScratch(home, async (scratch, id) => {
    const [profile, tmp, stdinFile, logFile] = ['profile', 'tmp', 'stdin', 'log'].map((name) =>
      join(scratch, name),
    ) as [string, string, string, string];
    for (const folder of [profile, tmp]) mkdirSync(folder);
    writeFileSync(stdinFile, run.stdin ?? '');
    const box = await openBox({
      id,
      view: viewOf(run.sandbox, home),
      folders: { workspace: run.workspace, profile, tmp },
      argv: ['/bin/sh', '-c', run.command],
      env: run.env ?? {},
      stdinFile,
      logFile,
    });
    const exit = await supervise(box, { limits: run.limits, outputBytes: () => statSync(logFile).size });
    return { ...exit, log: readTail(logFile, LOG_BYTES) };
  });
}

/** A missing file reads as empty. */
export function readTail(path: string, mostBytes: number): Buffer {
  if (!existsSync(path)) return Buffer.alloc(0);
  const fd = openSync(path, 'r');
  try {
    const { size } = fstatSync(fd);
    const tail = Buffer.alloc(Math.min(size, mostBytes));
    return tail.subarray(0, readSync(fd, tail, { position: size - tail.length }));
  } finally {
    closeSync(fd);
  }
}
