/** Installs the real programs once, before any test. The tests' own homes have too bare an environment to download with. */
import { locateCli } from '../../activities/engines/install.ts';
import { CLIS } from '../../activities/engines/table.ts';
import { sandboxProblem } from '../../activities/sandbox/install.ts';
import { ensurePostgres, ensureTemporal } from '../../worker/programs.ts';

export async function setup() {
  const engines = Object.values(CLIS).map(({ kind, pinned }) =>
    locateCli({ kind, version: pinned, bin: null }),
  );
  const [problem] = await Promise.all([sandboxProblem(), ensurePostgres(null), ensureTemporal(), ...engines]);
  if (problem) throw new Error(`The tests need a sandbox: ${problem}`);
}
