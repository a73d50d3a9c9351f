/** Starting a campaign from its file, the same from either CLI. */
import { realpathSync, statSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { InputError } from '../campaign/errors.ts';
import { isPaid } from '../campaign/frozen.ts';
import {
  findCampaign,
  frozenOf,
  readBlobs,
  storeCampaign,
  writablePaths,
  type CampaignRow,
  type Inputs,
} from '../db/campaigns.ts';
import { carryOn } from '../db/control.ts';
import type { Ledger } from '../db/ledger.ts';
import { describeChanges } from './freeze/changes.ts';
import { readerOf } from './host/files.ts';
import { VERSION } from './host/home.ts';
import { isWithin } from './host/paths.ts';

/** The campaign stored under this name, if any. Its inputs must be the same. */
export async function findSame(ledger: Ledger, { frozen, blobs }: Inputs): Promise<CampaignRow | undefined> {
  const campaign = await findCampaign(ledger, frozen.name);
  if (!campaign) return undefined;
  const read = readerOf(blobs, (digests) => readBlobs(ledger, digests));
  const changes = await describeChanges(await frozenOf(ledger, campaign), frozen, read);
  if (changes.length === 0) return campaign;
  throw new InputError(
    `${frozen.name} is in the ledger with other inputs:\n  ${changes.join('\n  ')}\n` +
      `Run it under a new name with --name, go on with the stored inputs with \`steelyard resume ${frozen.name}\`, ` +
      (isPaid(frozen)
        ? `or remove the old one with \`steelyard delete ${frozen.name}\`.`
        : 'or replace the old one with --fresh.'),
  );
}

/** Stores a new campaign, or goes on with the pending attempts of the same one. */
export async function start(ledger: Ledger, inputs: Inputs): Promise<void> {
  if (await storeCampaign(ledger, inputs, VERSION)) return;
  await findSame(ledger, inputs);
  // The file's budget is the one that the user has just been shown.
  const { name, budget, concurrency } = inputs.frozen;
  await carryOn(ledger, name, {
    budget: { usd: budget.usd ?? undefined, tokens: budget.tokens ?? undefined },
    concurrency,
  });
}

/** Any local user can start a workflow, so the file is what shows that this user wants it run. */
export async function assertTrusted(
  home: string,
  ledger: Ledger,
  file: string,
  write: string[] = [],
): Promise<void> {
  if (!isAbsolute(file))
    throw new InputError(`Expected an absolute path in "file", and got ${JSON.stringify(file)}.`);
  if (statSync(file, { throwIfNoEntry: false })?.uid !== process.getuid!()) {
    throw new InputError(
      `Expected a campaign file that the worker's user owns, at ${file}. Put one there, or use \`steelyard run\`.`,
    );
  }
  const real = realpathSync(file);
  const own = ['slots', 'corpora', 'tries', 'scratch', 'files'].map((name) => join(realpathSync(home), name));
  const listed = [...write, ...(await writablePaths(ledger))]
    .filter((path) => statSync(path, { throwIfNoEntry: false }))
    .map((path) => realpathSync(path));
  const writable = [...own, ...listed].find((path) => isWithin(real, path));
  if (writable)
    throw new InputError(
      `${file} lies in ${writable}, where an agent can write. Move it elsewhere, or use \`steelyard run\`.`,
    );
}
