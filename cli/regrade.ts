import { freeze } from '../activities/freeze/freeze.ts';
import { regrade } from '../activities/verify/regrade.ts';
import { InputError } from '../campaign/errors.ts';
import { plural } from '../campaign/text.ts';
import { frozenOf, getCampaign } from '../db/campaigns.ts';
import { withServices } from '../worker/services.ts';
import { say, type Define } from './command.ts';
import { printReport } from './report.ts';

const define: Define = (command) =>
  command
    .argument('<name>', 'the campaign')
    .argument('[file]', 'the corrected campaign file; default: the one it was started from')
    .action(async (name: string, given: string | undefined) => {
      process.exitCode = await withServices(['postgres'], async ({ home, ledger }) => {
        const campaign = await getCampaign(ledger, name);
        await frozenOf(ledger, campaign);
        const file = given ?? campaign.file;
        if (!file) throw new InputError(`Expected a campaign file after ${name}.`);
        const { graded, changed } = await regrade(home, ledger, name, await freeze(file, { rehearse: true }));
        say(
          `Regraded ${plural(graded, 'attempt')}, and ${plural(changed, 'outcome')} changed. The \`verdicts\` view has the old and the new.`,
        );
        return printReport(ledger, name);
      });
    });

export default define;
