import { openHome } from '../activities/host/home.ts';
import { summarize } from '../analysis/summary.ts';
import { codeOf, InputError, messageOf } from '../campaign/errors.ts';
import { plain, plural } from '../campaign/text.ts';
import { storeBlobs } from '../db/campaigns.ts';
import type { Sql } from '../db/ledger.ts';
import { readResults } from '../db/results.ts';
import { importing, insertArtifact, insertAttempts, insertCampaign } from '../db/transfer/store.ts';
import { unpack } from '../report/bundle/archive.ts';
import { artifactPath, type Campaign } from '../report/bundle/format.ts';
import { readCampaign, readInputs, readParts } from '../report/bundle/read.ts';
import { Damaged, Spool } from '../report/bundle/spool.ts';
import { storedName } from '../report/runs/run.ts';
import { withLedger } from '../worker/services.ts';
import { print } from './command.ts';
import type { ImportOptions } from './import.ts';

/** SQLSTATEs of a bad value, a broken constraint and an unknown column. */
const BAD_ROW = /^(2[23]...|42703)$/;

export async function importBundle(file: string, options: ImportOptions): Promise<void> {
  await Spool.lend(openHome(), async (spool) => {
    await unpack(file, spool, options.allowLarge ?? false);
    const campaign = await readCampaign(file, spool);
    const name = storedName(options.name ?? campaign.name, campaign.kind === 'rehearsal');
    const count = await withLedger((ledger) =>
      importing(ledger, (sql) => store(sql, spool, { ...campaign, name })),
    );
    print(
      plain(
        `Imported ${name}: ${plural(count, 'attempt')}, and the checksums of ${plural(spool.files.size - 1, 'file')} match.`,
      ),
    );
  }).catch((error: unknown) => {
    if (!(error instanceof Damaged) && !BAD_ROW.test(codeOf(error) ?? '')) throw error;
    throw new InputError(
      `${file}: expected an evidence bundle as \`steelyard export\` wrote it, but ${messageOf(error)}. Nothing was imported: get a fresh copy.`,
    );
  });
}

async function store(sql: Sql, spool: Spool, campaign: Campaign): Promise<number> {
  const id = await insertCampaign(sql, campaign);
  for await (const blob of readInputs(spool)) await storeBlobs(sql, id, new Map([blob]));
  let count = 0;
  for await (const attempts of readParts(spool)) {
    const tryIds = await insertAttempts(sql, id, attempts);
    for (const [index, { tries }] of attempts.entries()) {
      for (const [at, { number, artifacts }] of tries.entries()) {
        for (const key of artifacts) {
          await insertArtifact(
            sql,
            tryIds[index]![at]!,
            key,
            await spool.read(artifactPath(count, number, key)),
          );
        }
      }
      count++;
    }
  }
  // Nothing else checks the frozen campaign. A report is all that it is needed for.
  try {
    summarize(await readResults(sql, campaign.name), { brief: true });
  } catch (error) {
    throw new Damaged(`no report can be made of it (${messageOf(error)})`);
  }
  return count;
}
