import { createWriteStream } from 'node:fs';
import { homedir } from 'node:os';
import { dirname } from 'node:path';
import { CACHE, openHome, PACKAGE_ROOT } from '../activities/host/home.ts';
import { InputError, messageOf } from '../campaign/errors.ts';
import { getCampaign, readBlobs, type CampaignRow } from '../db/campaigns.ts';
import type { Sql } from '../db/ledger.ts';
import { readResults } from '../db/results.ts';
import {
  attemptParts,
  exporting,
  fingerprintedPaths,
  hostsOf,
  readArtifact,
  readCampaignColumns,
} from '../db/transfer/evidence.ts';
import { pack } from '../report/bundle/archive.ts';
import type { Locals } from '../report/bundle/private.ts';
import { Spool } from '../report/bundle/spool.ts';
import { writeBundle, type Evidence } from '../report/bundle/write.ts';
import { withLedger } from '../worker/services.ts';
import { say } from './command.ts';

export function exportBundle(
  name: string,
  output = `${name.replace(/[^\w.-]/g, '_')}.tar.gz`,
): Promise<void> {
  return Spool.lend(openHome(), async (spool) => {
    const counts = await withLedger((ledger) =>
      exporting(ledger, async (sql) => writeBundle(spool, await evidenceOf(sql, name))),
    );
    await pack(spool, output === '-' ? process.stdout : createWriteStream(output)).catch((error: unknown) => {
      throw new InputError(`Can't write the bundle to ${output}: ${messageOf(error)}`);
    });
    const replaced = [...counts].map(([what, count]) => `${what} (${count.toLocaleString('en-US')})`);
    say(
      replaced.length > 0
        ? `Replaced: ${replaced.join(', ')}.`
        : 'Found no local paths or secrets to replace.',
    );
    say(
      `Wrote ${output}. It holds prompts, held-out files, patches and transcripts: read it before you publish it.`,
    );
  });
}

async function evidenceOf(sql: Sql, name: string): Promise<Evidence> {
  const campaign = await getCampaign(sql, name);
  if (campaign.state === 'running')
    say(`${name} is still running, so the bundle has only what is recorded so far.`);
  return {
    results: await readResults(sql, name),
    columns: await readCampaignColumns(sql, campaign.id),
    locals: await localsOf(sql, campaign),
    parts: attemptParts(sql, campaign.id),
    blob: async (digest) => {
      const bytes = (await readBlobs(sql, [digest])).get(digest);
      if (bytes) return bytes;
      throw new InputError(
        `${name} names the input file ${digest}, which the ledger lacks. Import it again.`,
      );
    },
    artifact: (tryId, key) => readArtifact(sql, tryId, key),
  };
}

async function localsOf(sql: Sql, { id, file, imported }: CampaignRow): Promise<Locals> {
  // It never ran here. This host's paths would only make two people's exports of it differ.
  if (imported) return { file: null, folders: {}, home: null, fingerprinted: [], hosts: [] };
  return {
    file,
    folders: {
      '<steelyard-home>': openHome(),
      '<steelyard>': PACKAGE_ROOT,
      '<cache>': CACHE,
      '<node>': dirname(dirname(process.execPath)),
    },
    home: homedir(),
    fingerprinted: await fingerprintedPaths(sql, id),
    hosts: await hostsOf(sql, id),
  };
}
