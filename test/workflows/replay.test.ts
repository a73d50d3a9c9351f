/** A workflow that is running when Steelyard is upgraded must replay on the new code. docs/architecture.md says how to add one. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { expect, test } from 'vitest';
import { distPath } from '../../activities/host/home.ts';

Runtime.install({ logger: new DefaultLogger('ERROR') });
const folder = join(import.meta.dirname, 'histories');
const read = (name) => readFileSync(join(folder, name), 'utf8');
const replay = (text) =>
  Worker.runReplayHistory(
    { workflowBundle: { codePath: distPath('workflows/bundle.js') } },
    JSON.parse(text),
  );

test.for(readdirSync(folder))('%s replays', async (name) => {
  await expect(replay(read(name))).resolves.toBeUndefined();
});

test('a history that the code would not have made is caught', async () => {
  await expect(replay(read('steered.json').replace('"dispatch"', '"other"'))).rejects.toThrow(
    /ondeterminism/,
  );
});
