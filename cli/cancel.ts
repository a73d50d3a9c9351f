import { setTimeout as sleep } from 'node:timers/promises';
import { abandonHosts } from '../db/abandon.ts';
import { cancel } from '../db/control.ts';
import { isAtRest } from '../db/progress.ts';
import { withLedger, withServices } from '../worker/services.ts';
import { say, type Define } from './command.ts';
import { drive } from './follow.ts';

const PATIENCE_MS = 30_000;

const define: Define = (command) =>
  command
    .argument('<name>', 'the campaign')
    .option('--abandon-host', 'also stop waiting for lost hosts')
    .action((name: string, { abandonHost }: { abandonHost?: boolean }) =>
      withLedger(async (ledger) => {
        await cancel(ledger, name);
        if (await isAtRest(ledger, name)) return say(`Nothing of ${name} is running.`);
        // It takes a worker to stop a runner and record what it used.
        await withServices(['worker'], async (services) => {
          await drive(services, name);
          if (abandonHost) await abandonHosts(ledger, name);
          for (const since = Date.now(); Date.now() - since < PATIENCE_MS; await sleep(100)) {
            if (await isAtRest(ledger, name))
              return say(`${name} is cancelled. Its usage is kept. To go on: steelyard resume ${name}`);
          }
          say(
            `${name} is cancelled. Its running attempts will stop when their worker is back; if it is gone for good, add --abandon-host.`,
          );
        });
      }),
    );

export default define;
