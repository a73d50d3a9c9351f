import { VERSION } from '../activities/host/home.ts';
import { plain, plural } from '../campaign/text.ts';
import { storeRuns } from '../db/transfer/runs.ts';
import { readRuns } from '../report/runs/read.ts';
import { isRehearsal, refuse, storedName } from '../report/runs/run.ts';
import { withLedger } from '../worker/services.ts';
import { print, say } from './command.ts';

export async function importRuns(file: string, name: string | undefined): Promise<void> {
  const { campaigns, ignored } = await readRuns(file);
  if (name !== undefined && campaigns.length > 1) {
    refuse(
      file,
      'one campaign to go with --name',
      `${campaigns.length}`,
      'Rename them in the campaign column.',
    );
  }
  const named = campaigns.map((campaign) => {
    const stored = storedName(name ?? campaign.name, isRehearsal(campaign.name));
    return { ...campaign, name: stored, kind: isRehearsal(stored) ? 'rehearsal' : 'imported' } as const;
  });
  await withLedger((ledger) => storeRuns(ledger, named, VERSION));
  if (ignored.length > 0) say(`Left out ${plural(ignored.length, 'column')}: ${ignored.join(', ')}.`);
  for (const { name: stored, runs, paired, baseline } of named) {
    print(
      plain(
        `Imported ${stored}: ${plural(runs.length, paired ? 'run' : 'unpaired run')}, with baseline ${baseline}.`,
      ),
    );
  }
}
