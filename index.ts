/** Steelyard from a program. See docs/library.md. */
import { writeFile } from 'node:fs/promises';
import { execa } from 'execa';
import { stringify } from 'yaml';
import type { z } from 'zod';
import { freeze } from './activities/freeze/freeze.ts';
import type { Selection } from './activities/freeze/selection.ts';
import { distPath } from './activities/host/home.ts';
import type { Report } from './analysis/report-schema.ts';
import { summarize } from './analysis/summary.ts';
import { InputError } from './campaign/errors.ts';
import type { campaignSchema } from './campaign/spec.ts';
import { EXIT } from './cli/command.ts';
import { readResults } from './db/results.ts';
import { withLedger } from './worker/services.ts';

export { InputError, SetupError } from './campaign/errors.ts';
export type { Comparison, Report } from './analysis/report-schema.ts';
export type { Selection };

/** A campaign file's content. */
export type Campaign = z.input<typeof campaignSchema>;

/** Paths in the campaign are relative to `file`. */
export function saveCampaign(file: string, campaign: Campaign): Promise<void> {
  return writeFile(file, stringify(campaign));
}

/** As `steelyard run` does. A paid campaign needs `yes`. Unscored attempts and failed gates are in the report. */
export async function runCampaign(
  file: string,
  { yes, ...selection }: Selection & { yes?: boolean } = {},
): Promise<Report> {
  const { frozen } = await freeze(file, selection);
  const flags = Object.entries({ ...selection, yes }).flatMap(([name, value]) =>
    value === undefined || value === false ? [] : value === true ? `--${name}` : `--${name}=${String(value)}`,
  );
  // In a process of its own, so that its handling of Ctrl-C isn't forced on the caller.
  const command = [distPath('cli/main.js'), 'run', ...flags, '--', file];
  const { exitCode, stdout, stderr } = await execa(process.execPath, command, {
    reject: false,
    stdin: 'ignore',
  });
  // With no report, it never started: its input was bad, or its check failed.
  if (exitCode === EXIT.badInput || stdout === '') throw new InputError(stderr);
  return readReport(frozen.name);
}

/** What `steelyard report NAME --format json` prints. */
export function readReport(name: string, options: { baseline?: string; arm?: string } = {}): Promise<Report> {
  return withLedger(async (ledger) => summarize(await readResults(ledger, name), options));
}
