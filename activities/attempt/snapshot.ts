import { SetupError } from '../../campaign/errors.ts';
import type { Frozen, Task } from '../../campaign/frozen.ts';
import { ensureSnapshot, type Snapshot } from '../corpus/snapshot.ts';
import { materialize } from '../host/files.ts';
import { networkEnv, type Site } from '../host/site.ts';
import { runShell, sandboxInForce } from '../sandbox/shell.ts';

/** `setup` isn't under test, so it isn't held to the agent's limits. */
const SETUP_LIMITS = {
  time_ms: 2 * 3_600_000,
  memory_bytes: Infinity,
  processes: 4096,
  output_bytes: 2 ** 30,
};

/** The tree that every attempt at this task starts from. */
export async function snapshotOf({ home, read }: Site, frozen: Frozen, task: Task): Promise<Snapshot> {
  const overlay = task.overlay && (await materialize(home, read, task.overlay));
  return ensureSnapshot(home, task.corpus, overlay, async (workspace, command) => {
    const sandbox = { ...(await sandboxInForce(frozen)), network: 'open' as const };
    const { exit_code, stop, log } = await runShell(home, {
      sandbox,
      workspace,
      command,
      limits: SETUP_LIMITS,
      env: networkEnv(),
    });
    if (exit_code === 0 && !stop) return;
    const how = stop ? `was stopped (${Object.values(stop).join(': ')})` : `exited with ${exit_code}`;
    throw new SetupError(
      `The corpus's setup, \`${command}\`, ${how}. It ended:\n${log.toString().trim().slice(-1500)}`,
    );
  });
}
