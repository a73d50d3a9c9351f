import { plural } from '../campaign/text.ts';
import { deleteCampaign, getCampaign } from '../db/campaigns.ts';
import { progressOf } from '../db/progress.ts';
import { withLedger } from '../worker/services.ts';
import { say, type Define } from './command.ts';
import { confirm } from './confirm.ts';

const define: Define = (command) =>
  command
    .argument('<name>', 'the campaign')
    .option('-y, --yes', "don't ask")
    .action((name: string, { yes }: { yes?: boolean }) =>
      withLedger(async (ledger) => {
        const { attempts } = await progressOf(ledger, await getCampaign(ledger, name));
        await confirm(
          `This deletes ${name} and the evidence of its ${plural(attempts, 'attempt')} for good`,
          yes,
        );
        await deleteCampaign(ledger, name);
        say(`Deleted ${name}.`);
      }),
    );

export default define;
