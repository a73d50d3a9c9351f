import { openHome } from '../activities/host/home.ts';
import { allowWorker } from '../worker/lifecycle.ts';
import { withServices } from '../worker/services.ts';
import { say, type Define } from './command.ts';

const define: Define = (command) =>
  command
    .option('--no-worker', 'start no worker, now or in later commands; run `steelyard worker` yourself')
    .action(async ({ worker }: { worker: boolean }) => {
      const home = openHome();
      await allowWorker(home, worker);
      await withServices(['postgres', 'temporal', 'worker'], async () => {}, { keep: true });
      say(`The services of ${home} are up${worker ? '' : ', with no worker'}, until \`steelyard down\`.`);
      say('For psql and the Temporal CLI: eval "$(steelyard env)"');
    });

export default define;
