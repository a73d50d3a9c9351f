import { getCampaign } from '../db/campaigns.ts';
import { pause } from '../db/control.ts';
import { withLedger } from '../worker/services.ts';
import { say, type Define } from './command.ts';

const define: Define = (command) =>
  command.argument('<name>', 'the campaign').action((name: string) =>
    withLedger(async (ledger) => {
      await pause(ledger, name);
      const { state } = await getCampaign(ledger, name);
      say(
        `${name} is ${state}.${state === 'paused' ? ` Running attempts will finish. To go on: steelyard resume ${name}` : ''}`,
      );
    }),
  );

export default define;
