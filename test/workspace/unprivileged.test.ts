/** Root ignores permissions, so this file's process gives root up. */
import fs from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import 'simple-git';
import { beforeAll, expect, test } from 'vitest';
import { removeTree } from '../../activities/workspace/remove.ts';
import { leaseWorkspace } from '../../activities/workspace/slots.ts';
import { KEEP_ALL, corpusWith, describeTree, folderWith, sh, snapshotOf, top } from './support.ts';

const NOBODY = 65534;
const DEEP = `n=${'d'.repeat(200)}; mkdir deep; : > deep/file; for i in $(seq 30); do mkdir up; mv deep up/$n; mv up deep; done`;
let home;
let snapshot;
let fresh;

beforeAll(async () => {
  if (process.getuid() === 0) {
    fs.chownSync(top, NOBODY, NOBODY);
    process.env.HOME = top;
    process.setgid(NOBODY);
    process.setuid(NOBODY);
  }
  home = folderWith();
  const setup = 'mkdir -p build/closed; echo x > build/closed/x; chmod 000 build/closed/x build/closed';
  snapshot = await snapshotOf(home, corpusWith({ '.gitignore': 'build/\n', 'src/a': 'a\n' }, { setup }));
  fresh = describeTree((await leaseWorkspace(home, snapshot, 'fresh')).folder);
});

test.each([
  ['closed files', 'echo b > src/a; echo b > b; chmod 000 src/a b', ['b', 'src/a']],
  ['closed folders', 'echo b > src/a; mkdir n; echo n > n/n; chmod 000 src n .git', ['n/n', 'src/a']],
  ['read-only folders', 'echo b > src/b; chmod -R a-w .', ['src/b']],
  ['a closed root', 'echo b > b; chmod 000 .', ['b']],
  ['no root', 'rm -rf "$PWD"', ['.gitignore', 'src/a']],
  ['a link for a root', 'rm -rf "$PWD"; ln -s .. "$PWD"', ['.gitignore', 'src/a']],
  ['a file for .git', 'rm -rf .git; echo "gitdir: /nowhere" > .git', []],
  ['an ignored tree deeper than PATH_MAX', `cd build; ${DEEP}`, []],
  ['a tree deeper than PATH_MAX', DEEP, undefined],
])('%s', async (_, script, paths) => {
  const workspace = await leaseWorkspace(home, snapshot, 'try');
  sh(workspace.folder, script);
  expect(await workspace.capture(KEEP_ALL)).toMatchObject(paths ? { paths } : { tooLarge: true });
  await workspace.release();
  expect(describeTree(workspace.folder)).toEqual(fresh);

  sh((await leaseWorkspace(home, snapshot, 'try')).folder, script);
  expect(describeTree((await leaseWorkspace(home, snapshot, 'try')).folder)).toEqual(fresh);
});

test('removeTree deletes anything, and nothing that a link points to', async () => {
  const [folder, outside] = [folderWith(), folderWith({ kept: '' })];
  const server = createServer();
  await new Promise((resolve) => server.listen(join(folder, 's'), resolve));
  sh(folder, `${DEEP}; mkfifo pipe; ln -s ${outside} link; : > "$(printf '\\377')"; chmod 000 deep/* deep .`);
  await removeTree(folder);
  await removeTree(folder);
  server.close();
  expect([fs.existsSync(folder), fs.readdirSync(outside)]).toEqual([false, ['kept']]);
});
