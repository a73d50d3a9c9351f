import { fileURLToPath } from 'node:url';
import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { expect, test } from 'vitest';
import { freshHome, shell } from './support.ts';

test('the tuned server runs activities, signals and updates, and suggests continuing as new', async () => {
  const home = freshHome();
  await home.steelyard(['up', '--no-worker']);
  const address = await shell(home, 'echo $TEMPORAL_ADDRESS');
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const [native, connection] = await Promise.all([
    NativeConnection.connect({ address }),
    Connection.connect({ address }),
  ]);
  const worker = await Worker.create({
    connection: native,
    taskQueue: 'probe',
    workflowsPath: fileURLToPath(new URL('workflow.js', import.meta.url)),
    activities: { pad: async () => 'x'.repeat(250_000) },
  });
  await worker.runUntil(async () => {
    const handle = await new Client({ connection }).workflow.start('probe', {
      taskQueue: 'probe',
      workflowId: 'probe',
    });
    expect(await handle.executeUpdate('double', { args: [21] })).toBe(42);
    await handle.signal('go');
    expect(await handle.result()).toBe('continued');
  });
  await Promise.all([native.close(), connection.close()]);
});
