import { freeze } from '../activities/freeze/freeze.ts';
import { readerOf } from '../activities/host/files.ts';
import { openHome } from '../activities/host/home.ts';
import { sandboxInForce } from '../activities/sandbox/shell.ts';
import { findSame, start } from '../activities/start.ts';
import { InputError } from '../campaign/errors.ts';
import { isPaid } from '../campaign/frozen.ts';
import { deleteCampaign, findCampaign, frozenOf } from '../db/campaigns.ts';
import type { Ledger } from '../db/ledger.ts';
import { withServices } from '../worker/services.ts';
import { EXIT, say, type Define, type ExitCode } from './command.ts';
import { confirm } from './confirm.ts';
import { drive, followAndReport } from './follow.ts';
import { describeCeiling } from './plan.ts';
import { addSelection, type Selection } from './selection.ts';

interface Options extends Selection {
  detach?: boolean;
  yes?: boolean;
  fresh?: boolean;
}

const define: Define = (command) =>
  addSelection(command.argument('<file>', 'the campaign file'))
    .option('--detach', 'start it, leave the services up and return')
    .option('-y, --yes', "don't ask before spending")
    .option('--fresh', 'replace a stored rehearsal or offline run of this name')
    .action(async (file: string, options: Options) => {
      process.exitCode = await run(file, options);
    });

export default define;

export async function run(file: string, { detach, yes, fresh, ...selection }: Options): Promise<ExitCode> {
  const inputs = await freeze(file, selection);
  const { frozen } = inputs;
  if ((await sandboxInForce(frozen)).kind !== frozen.sandbox.kind)
    say('This host has no sandbox, so the scripts run without one.');

  return withServices(
    ['postgres', 'temporal', 'worker'],
    async (services) => {
      if (fresh) await deleteIfFree(services.ledger, frozen.name);
      const stored = await findSame(services.ledger, inputs);
      if (stored?.state === 'finished')
        say(
          `${frozen.name} has already finished, so nothing is run${isPaid(frozen) ? '' : ' without --fresh'}.`,
        );
      if (isPaid(frozen) && stored?.state !== 'finished') {
        const { check, describeProblems } = await import('../activities/check/check.ts');
        const problems = stored
          ? []
          : describeProblems(await check({ home: openHome(), read: readerOf(inputs.blobs) }, frozen));
        if (problems.length > 0) {
          say(`The check failed, so nothing was spent:\n${problems.join('\n')}`);
          return EXIT.gateFailed;
        }
        const { per_attempt } = stored ? await frozenOf(services.ledger, stored) : frozen;
        say(describeCeiling({ ...frozen, per_attempt }));
        await confirm('This run spends money', yes);
      }
      await start(services.ledger, inputs);
      if (!detach) return followAndReport(services, frozen.name);
      await drive(services, frozen.name);
      say(
        `${frozen.name} is under way. Follow it with \`steelyard wait ${frozen.name}\`. The services stay up until \`steelyard down\`.`,
      );
      return EXIT.done;
    },
    { keep: detach },
  );
}

async function deleteIfFree(ledger: Ledger, name: string): Promise<void> {
  const stored = await findCampaign(ledger, name);
  if (stored?.kind === 'paid' || stored?.imported) {
    throw new InputError(
      `--fresh replaces only free runs, and ${name} was paid for or imported. Use --name, or \`steelyard delete\`.`,
    );
  }
  if (stored) await deleteCampaign(ledger, name);
}
