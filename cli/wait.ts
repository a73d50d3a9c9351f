import { getCampaign } from '../db/campaigns.ts';
import { isAtRest, progressOf } from '../db/progress.ts';
import { withLedger, withServices } from '../worker/services.ts';
import { say, type Define } from './command.ts';
import { followAndReport } from './follow.ts';
import { stateNotes } from './progress.ts';
import { printReport } from './report.ts';

const define: Define = (command) =>
  command.argument('<name>', 'the campaign').action(async (name: string) => {
    process.exitCode = await withLedger(async (ledger) => {
      const campaign = await getCampaign(ledger, name);
      if (await isAtRest(ledger, name)) {
        (await stateNotes(ledger, campaign, await progressOf(ledger, campaign))).forEach(say);
        return printReport(ledger, name);
      }
      // Ctrl-C here stops the watching, and leaves the campaign alone.
      return withServices(['worker'], (services) =>
        followAndReport(services, name, { interruptible: false }),
      );
    });
  });

export default define;
