import type { Command } from 'commander';
import { changesSchema, parseRequest } from '../activities/requests.ts';
import type { Changes } from '../campaign/control.ts';

export interface ChangeOptions {
  budgetUsd?: number;
  budgetTokens?: number;
  concurrency?: number;
}

export function addChanges(command: Command): Command {
  return command
    .option('--budget-usd <dollars>', 'the new total budget', Number)
    .option('--budget-tokens <count>', 'the new total budget', Number)
    .option('--concurrency <count>', 'blocks at once', Number);
}

export function changesOf({ budgetUsd: usd, budgetTokens: tokens, concurrency }: ChangeOptions): Changes {
  return parseRequest(
    changesSchema,
    { budget: { usd, tokens }, concurrency },
    '--budget-usd 60 --concurrency 4',
  );
}
