import { createInterface } from 'node:readline/promises';
import { InputError } from '../campaign/errors.ts';

/** With no terminal to ask at, says so before any work is done. */
export function assertCanAsk(what: string, yes: boolean | undefined): void {
  if (!yes && !process.stdin.isTTY)
    throw new InputError(`${what}, and there is no terminal to ask at. Add --yes to go ahead.`);
}

export async function confirm(what: string, yes: boolean | undefined): Promise<void> {
  assertCanAsk(what, yes);
  if (yes) return;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([terminal.question(`${what}. Go ahead? [y/N] `).catch(() => ''), closed]);
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new InputError('Stopped. Nothing was done.');
}
