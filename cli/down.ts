import { openHome } from '../activities/host/home.ts';
import { stopServices } from '../worker/lifecycle.ts';
import { say, type Define } from './command.ts';

const define: Define = (command) =>
  command.action(async () => {
    const home = openHome();
    await stopServices(home);
    say(`The services of ${home} are stopped.`);
  });

export default define;
