/** Runs attempts until it is killed. Arguments: a home, a corpus as JSON, and a name. */
import { appendFileSync, rmSync } from 'node:fs';
import { ensureSnapshot } from '../../activities/corpus/snapshot.ts';
import { leaseWorkspace, withCleanTree } from '../../activities/workspace/slots.ts';

const [home, corpus, name] = process.argv.slice(2);
console.log('started');
const snapshot = await ensureSnapshot(home, JSON.parse(corpus), null, async () => {});
for (;;) {
  const workspace = await leaseWorkspace(home, snapshot, name);
  await withCleanTree(home, snapshot, async (folder) => {
    for (const tree of [folder, workspace.folder]) {
      // It throws if another process has been in this tree.
      rmSync(`${tree}/d0`, { recursive: true });
      appendFileSync(`${tree}/d1/f1`, name);
    }
  });
  await workspace.release();
  console.log('attempt');
}
