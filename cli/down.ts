import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { openHome } from '../activities/host/home.ts';
import { plural } from '../campaign/text.ts';
import { stopServices } from '../worker/lifecycle.ts';
import { say, type Define } from './command.ts';

const define: Define = (command) =>
  command.action(async () => {
    const home = openHome();
    await stopServices(home);
    say(`The services of ${home} are stopped.`);
    const tries = join(home, 'tries');
    const left = existsSync(tries) ? readdirSync(tries).length : 0;
    if (left > 0)
      say(
        `Not yet recorded: ${plural(left, 'try', 'tries')}. Running agents finish, and \`steelyard wait NAME\` goes on from there.`,
      );
  });

export default define;
