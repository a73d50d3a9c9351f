import { plain } from '../campaign/text.ts';
import { campaignNames, getCampaign } from '../db/campaigns.ts';
import { progressOf } from '../db/progress.ts';
import { withLedger } from '../worker/services.ts';
import { print, say, type Define } from './command.ts';
import { progressLine, stateNotes, waitingNotes } from './progress.ts';

const define: Define = (command) =>
  command
    .argument('[name]', 'the campaign; default: all of them')
    .option('--json', 'print what the `progress` query gives')
    .action((name: string | undefined, { json }: { json?: boolean }) =>
      withLedger(async (ledger) => {
        const all = [];
        for (const each of name === undefined ? await campaignNames(ledger) : [name]) {
          const campaign = await getCampaign(ledger, each);
          const progress = await progressOf(ledger, campaign);
          all.push(progress);
          if (json) continue;
          const notes =
            name === undefined
              ? []
              : [
                  ...(await stateNotes(ledger, campaign, progress)),
                  ...(await waitingNotes(ledger, campaign)),
                ];
          print(
            plain(
              [
                `${progressLine(progress, campaign)}, ${progress.pending} pending; ${campaign.state}`,
                ...notes,
              ].join('\n'),
            ),
          );
        }
        if (json) print(JSON.stringify(name === undefined ? all : all[0]));
        else if (all.length === 0) say('The ledger is empty. Try `steelyard demo`.');
      }),
    );

export default define;
