import { plural } from '../campaign/text.ts';
import { resume } from '../db/control.ts';
import { withServices } from '../worker/services.ts';
import { addChanges, changesOf, type ChangeOptions } from './changes.ts';
import { EXIT, say, type Define } from './command.ts';
import { drive, followAndReport } from './follow.ts';
import { parseCount } from './selection.ts';

interface Options extends ChangeOptions {
  invalid?: boolean;
  samples?: number;
  abandonHost?: boolean;
  detach?: boolean;
}

const define: Define = (command) =>
  addChanges(command.argument('<name>', 'the campaign'))
    .option('--invalid', 'also repeat the invalid attempts; the report will say so')
    .option(
      '--samples <count>',
      'raise the samples to this total; the report becomes exploratory',
      parseCount,
    )
    .option('--abandon-host', 'stop waiting for lost hosts; their tries may be paid for twice')
    .option('--detach', 'resume it, leave the services up and return')
    .option('-y, --yes', 'accepted for symmetry with run; resume stays within the budget and never asks')
    .action(async (name: string, options: Options) => {
      const { invalid, samples, abandonHost, detach } = options;
      const request = { ...changesOf(options), invalid, samples, abandon_host: abandonHost };
      process.exitCode = await withServices(
        ['worker'],
        async (services) => {
          if (abandonHost)
            say(
              'Waiting a few seconds for live hosts to check in. For the tries of the others, you may pay twice.',
            );
          const abandoned = await resume(services.ledger, name, request);
          if (abandoned > 0) {
            say(
              `Gave up ${plural(abandoned, 'try', 'tries')} on lost hosts. Each is run again; late results are kept as spend.`,
            );
          }
          if (!detach) return followAndReport(services, name);
          await drive(services, name);
          say(`${name} is under way. Follow it with \`steelyard wait ${name}\`.`);
          return EXIT.done;
        },
        { keep: detach },
      );
    });

export default define;
