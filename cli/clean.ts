import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { CACHE, openHome } from '../activities/host/home.ts';
import { freeBytes } from '../activities/runner/spool.ts';
import { sweepScratch } from '../activities/sandbox/scratch.ts';
import { removeTree } from '../activities/workspace/remove.ts';
import { InputError } from '../campaign/errors.ts';
import { isHeld, workerLockPath } from '../worker/state.ts';
import { say, type Define } from './command.ts';

const CACHES = ['slots', 'corpora', 'files', 'checks'];

const define: Define = (command) =>
  command
    .option('--engines', 'also the installed agent CLIs, which all your homes share')
    .action(async ({ engines }: { engines?: boolean }) => {
      const home = openHome();
      if (isHeld(workerLockPath(home)))
        throw new InputError('A worker is using the caches. Run `steelyard down`, then clean.');
      await sweepScratch(home);
      // An unrecorded try's patch exists only in its workspace.
      if (
        ['tries', 'scratch'].some(
          (name) => existsSync(join(home, name)) && readdirSync(join(home, name)).length > 0,
        )
      ) {
        throw new InputError(
          'A try or a check is under way, or not yet in the ledger. Resume or cancel its campaign, then clean.',
        );
      }
      const before = freeBytes(home);
      for (const folder of [
        ...CACHES.map((name) => join(home, name)),
        ...(engines ? [join(CACHE, 'engines')] : []),
      ])
        await removeTree(folder);
      say(
        `Freed about ${Math.max(0, Math.round((freeBytes(home) - before) / 2 ** 20))} MiB. The ledger is untouched.`,
      );
    });

export default define;
