import { join } from 'node:path';
import { PACKAGE_ROOT } from '../activities/host/home.ts';
import { findCampaign } from '../db/campaigns.ts';
import { isAtRest } from '../db/progress.ts';
import { withLedger } from '../worker/services.ts';
import { say, type Define } from './command.ts';
import { run } from './run.ts';

const define: Define = (command) =>
  command
    .option('--engines <names>', 'any of codex, claude and gemini, separated by commas', 'codex')
    .action(async ({ engines }: { engines: string }) => {
      say(
        'Rehearsing the demo: the real CLI and MCP server, a stand-in model, no cost. The first run installs the CLI.',
      );
      process.exitCode = await withLedger(async (ledger) => {
        // The last demo cost nothing, and may have come from other engines or another version.
        const last = await findCampaign(ledger, 'demo.rehearsal');
        const fresh = last?.file?.endsWith(DEMO) && (await isAtRest(ledger, last.name));
        return run(join(PACKAGE_ROOT, DEMO), {
          rehearse: true,
          name: 'demo',
          engines: engines.split(','),
          fresh,
        });
      });
    });

const DEMO = 'corpora/demo/campaign.yaml';

export default define;
