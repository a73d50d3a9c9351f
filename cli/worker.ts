import { Option } from 'commander';
import { openHome } from '../activities/host/home.ts';
import { lock } from '../activities/host/lock.ts';
import { withServices } from '../worker/services.ts';
import { isHeld, workerLockPath } from '../worker/state.ts';
import { runWorker } from '../worker/worker.ts';
import { say, type Define } from './command.ts';

const REVIVE_MS = 2000;

const define: Define = (command) =>
  command.addOption(new Option('--daemon').hideHelp()).action(async ({ daemon }: { daemon?: boolean }) => {
    const home = openHome();
    if (isHeld(workerLockPath(home))) say('Another worker serves this home. Standing by to take over.');
    await lock(workerLockPath(home));
    const stop = new AbortController();
    for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stop.abort());
    const work = async (): Promise<void> => {
      await runWorker(home, stop.signal).catch((error: unknown) => {
        if (!stop.signal.aborted) throw error;
      });
    };

    try {
      if (daemon) await work();
      else {
        await withServices(['postgres', 'temporal'], async ({ revive }) => {
          say('Working. Ctrl-C stops the worker; running agents finish, and the next worker records them.');
          setInterval(() => void revive().catch(() => {}), REVIVE_MS);
          await work();
        });
      }
    } finally {
      // Work that was cut off still holds timers and children, and the next worker takes it up.
      setImmediate(() => process.exit());
    }
  });

export default define;
