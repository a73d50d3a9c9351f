import { InvalidArgumentError, type Command } from 'commander';

export type { Selection } from '../activities/freeze/selection.ts';

/** Adds the options that `freeze` takes. */
export function addSelection(command: Command): Command {
  return command
    .option('--rehearse', 'play the scripts against a stand-in model, for nothing')
    .option('--name <name>', 'store the campaign under this name')
    .option('--tasks <names>', 'only these tasks, separated by commas', addNames)
    .option('--arms <names>', 'only these arms', addNames)
    .option('--engines <names>', 'only these engines', addNames)
    .option('--samples <count>', "replace the file's samples", parseCount)
    .option('--model <model>', "replace the engines' model")
    .option('--effort <effort>', "replace the engines' effort");
}

function addNames(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(/[\s,]+/).filter(Boolean)];
}

export function parseCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Expected a whole number from 1.');
  return Number(text);
}
