import { getCampaign } from '../db/campaigns.ts';
import { isAtRest } from '../db/progress.ts';
import { withLedger, withServices } from '../worker/services.ts';
import type { Define } from './command.ts';
import { followAndReport } from './follow.ts';
import { printReport } from './report.ts';

const define: Define = (command) =>
  command.argument('<name>', 'the campaign').action(async (name: string) => {
    process.exitCode = await withLedger(async (ledger) => {
      await getCampaign(ledger, name);
      if (await isAtRest(ledger, name)) return printReport(ledger, name);
      // Ctrl-C here stops the watching, and leaves the campaign alone.
      return withServices(['worker'], (services) =>
        followAndReport(services, name, { interruptible: false }),
      );
    });
  });

export default define;
