import { describeAmount } from '../campaign/budget.ts';
import { InputError } from '../campaign/errors.ts';
import { getCampaign } from '../db/campaigns.ts';
import { change } from '../db/control.ts';
import { withLedger } from '../worker/services.ts';
import { addChanges, changesOf, type ChangeOptions } from './changes.ts';
import { say, type Define } from './command.ts';

const define: Define = (command) =>
  addChanges(command.argument('<name>', 'the campaign')).action((name: string, options: ChangeOptions) => {
    if (Object.keys(options).length === 0)
      throw new InputError('Expected --budget-usd, --budget-tokens or --concurrency, and got none.');
    const changes = changesOf(options);
    return withLedger(async (ledger) => {
      await change(ledger, name, changes);
      const { budget_usd: usd, budget_tokens: tokens, concurrency, state } = await getCampaign(ledger, name);
      say(
        `${name} is ${state}, with concurrency ${concurrency} and a budget of ${describeAmount({ usd, tokens }) || 'nothing'}.`,
      );
    });
  });

export default define;
