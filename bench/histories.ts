/** Saves the histories that test/workflows replays: npx tsx bench/histories.ts PREFIX */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { FINISH, FIX, startHome, until } from '../test/support/campaign.ts';

const [prefix = ''] = process.argv.slice(2);
const home = await startHome();
const temporal = (name, words) => home.shell(`temporal workflow ${words} --workflow-id ${name}`);

async function save(name) {
  const { stdout } = await temporal(name, 'show --output json');
  // Host names and local paths stay out, and nothing in a replay depends on them.
  const history = JSON.parse(stdout, (key, value) => {
    if (key === 'identity') return 'worker';
    return key === 'data' && atob(value).includes('"file"') ? btoa('{"file":"/campaign.yaml"}') : value;
  });
  writeFileSync(
    join(import.meta.dirname, `../test/workflows/histories/${prefix}${name}.json`),
    JSON.stringify(history),
  );
}

async function start(name, spec) {
  const agent = `until [ -e $SHARED/go ]; do sleep 0.05; done; ${FIX}; ${FINISH}`;
  const campaign = home.campaign({ name, agent, ...spec });
  await temporal(name, `start --type campaign --task-queue steelyard --input '{"file": "${campaign.file}"}'`);
  await until(() => campaign.launches().length > 0);
  return campaign;
}

try {
  const steered = await start('steered', { samples: 3 });
  await temporal('steered', `update execute --name set --input '{"concurrency": 2}'`);
  await temporal('steered', 'signal --name pause');
  steered.touch('go');
  await home.steelyard(['wait', 'steered']);
  await temporal('steered', 'signal --name resume');
  await temporal('steered', 'result');
  await save('steered');

  await start('cancelled', {});
  await temporal('cancelled', 'cancel');
  await temporal('cancelled', 'result');
  await save('cancelled');

  // The second run of a workflow that has continued as new, while it is still under way.
  const continued = await start('continued', { samples: 400, concurrency: 2 });
  continued.touch('go');
  await until(async () =>
    (await temporal('continued', 'show --output json')).stdout.includes('continuedExecutionRunId'),
  );
  await home.steelyard(['cancel', 'continued']);
  await save('continued');
} finally {
  await home.close();
}
