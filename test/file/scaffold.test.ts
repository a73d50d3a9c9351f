import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import picomatch from 'picomatch';
import { expect, test } from 'vitest';
import { freeze } from '../../activities/freeze/freeze.ts';
import { materialize } from '../../activities/host/files.ts';
import { PACKAGE_ROOT } from '../../activities/host/home.ts';
import { addCommitTask } from '../../activities/scaffold/add-task.ts';
import { scaffold } from '../../activities/scaffold/campaign.ts';
import { BASE, commit, folder, git, reader, write } from './project.ts';

/** Verifies the last task of a campaign by hand: untouched, then with its solution. */
async function tryOut(file) {
  const { frozen, blobs } = await freeze(file);
  const task = frozen.tasks.at(-1);
  const home = folder({ 'files/.keep': '' });
  const lay = async (files, tree) =>
    cpSync(await materialize(home, reader(blobs), files), tree, { recursive: true });
  const trees = [folder(), folder()];
  const exits = [];
  for (const [solved, tree] of trees.entries()) {
    git(tree, 'clone', task.corpus.repo, '.');
    git(tree, 'checkout', task.corpus.sha);
    if (task.overlay) await lay(task.overlay, tree);
    if (solved) execFileSync('git', ['apply'], { cwd: tree, input: blobs.get(task.solution), stdio: 'pipe' });
    await lay(task.verify.files, tree);
    exits.push(spawnSync('sh', ['-c', task.verify.run], { cwd: tree }).status);
  }
  return { frozen, task, exits, solvedTree: trees[1] };
}

function repoWithFix() {
  const repo = folder();
  const before = {
    'sum.sh': 'echo 3',
    'old name': 'same\n'.repeat(9),
    'test/old.sh': 'exit 1',
    'package.json': '{}',
  };
  const parent = commit(repo, before);
  for (const path of ['old name', 'test/old.sh']) rmSync(join(repo, path));
  const after = {
    'sum.sh': 'echo 4\r\n',
    'new "näme"\t*': before['old name'],
    'logo.bin': Buffer.from([0, 255, 1]),
    'latin.txt': Buffer.from('café\n', 'latin1'),
    'test/[a] (b)+{c,d}!.sh': 'grep -q 4 sum.sh',
    'test/data.bin': Buffer.from([0, 200]),
  };
  const fix = commit(
    repo,
    after,
    'Fix: the sum\n\nIt was # short.\n\nSigned-off-by: test <test@example.invalid>',
  );
  return { repo, parent, fix };
}
const TEST = 'for t in test/*.sh; do sh "$t" || exit 1; done';

test.each(['codex', 'claude', 'gemini'])('the starter campaign for %s is sound', async (engine) => {
  const repo = folder();
  commit(repo, { 'my server.js': '' });
  const options = { repo, engine, mcp: 'node "./my server.js" --stdio', placebo: true };
  const file = await scaffold(join(repo, 'steelyard'), options);
  const { frozen, task, exits, solvedTree } = await tryOut(file);
  expect(exits).toEqual([1, 0]);
  const report = readFileSync(join(solvedTree, task.verify.junit.report), 'utf8');
  for (const name of task.verify.junit.tests) expect(report).toContain(`<testcase name="${name}"/>`);
  const [, mcp, placebo] = frozen.arms;
  expect(mcp.mcp.server.args).toEqual(['{{arm}}/my server.js', '--stdio']);
  expect(placebo.instructions).toHaveLength(mcp.instructions.length);
  await expect(scaffold(join(repo, 'steelyard'), options)).rejects.toThrow(/never overwritten/);
});

test('a failed init leaves nothing', async () => {
  const repo = folder();
  const init = (options) => scaffold(join(repo, 'new/study'), { repo, engine: 'codex', ...options });
  await expect(init({})).rejects.toThrow(/Expected a git repository/);
  commit(repo, { a: '' });
  await expect(init({ mcp: 'node ./gone.js' })).rejects.toThrow(/no such file/);
  await expect(init({ mcp: 'npx -y server' })).rejects.toThrow(/Install the server/);
  await expect(init({ mcp: '/no/such/server' })).rejects.toThrow(/does not exist/);
  expect(existsSync(join(repo, 'new'))).toBe(false);
});

test('a task from a commit rebuilds that commit exactly', async () => {
  const { repo, parent, fix } = repoWithFix();
  const { task, exits, solvedTree } = await tryOut(
    await scaffold(folder(), { repo, engine: 'codex', commit: fix, test: TEST }),
  );
  expect(exits).toEqual([1, 0]);
  expect(task).toMatchObject({ name: `fix-the-sum-${fix.slice(0, 7)}`, corpus: { sha: parent } });
  expect(task.prompt).toMatch(/^Fix: the sum\n\nIt was # short.\n\nMake this change/);
  git(solvedTree, 'add', '-A');
  expect(git(solvedTree, 'write-tree')).toBe(git(repo, 'rev-parse', `${fix}^{tree}`));
  const paths = ['test/[a] (b)+{c,d}!.sh', 'test/old.sh', 'package.json', 'sum.sh'];
  expect(paths.map((path) => picomatch.isMatch(path, task.protect))).toEqual([true, true, true, false]);
});

test('importing changes no other byte of the file', async () => {
  const { repo, fix } = repoWithFix();
  const head = `# Mine.\r\nname:   x # aligned\r\ncorpus: { repo: ${repo}, sha: ${fix}, setup: make }\r\ntasks:\r\n    a:\r\n        prompt: >\r\n            Folded\r\n            text.\r\n`;
  const tail = '\r\n# The rest.\r\nengines: { script: {} }\r\narms: { a: {} }\r\n';
  const file = write(head + tail);
  await addCommitTask(file, 'HEAD', { test: TEST, name: '7' });
  const text = readFileSync(file, 'utf8');
  expect([text.slice(0, head.length), text.slice(-tail.length)]).toEqual([head, tail]);
  expect(await tryOut(file)).toMatchObject({
    exits: [1, 0],
    task: { name: '7', corpus: { repo, setup: 'make' } },
  });
  await expect(addCommitTask(file, 'HEAD', { test: TEST, name: '7' })).rejects.toThrow(/already/);
});

test('importing works on JSON, and on a file without tasks', async () => {
  const { repo } = repoWithFix();
  const json = write(JSON.stringify(BASE));
  for (const file of [json, write({ tasks: undefined }), write({ tasks: null }), write({ tasks: {} })]) {
    await addCommitTask(file, 'HEAD', { repo, name: 'fix' });
    expect((await freeze(file)).frozen.tasks.at(-1)).toMatchObject({ name: 'fix', corpus: { repo } });
  }
  expect(Object.keys(JSON.parse(readFileSync(json, 'utf8')).tasks)).toEqual(['trim', 'fix']);
});

test('a commit that makes no task is refused by its cause', async () => {
  const { repo, parent } = repoWithFix();
  const sourceOnly = commit(repo, { 'latest.js': '1' });
  const testOnly = commit(repo, { 'src/sum_test.go': '1' });
  const merge = git(repo, 'commit-tree', 'HEAD^{tree}', '-p', testOnly, '-p', parent, '-m', 'Merge');
  const causes = {
    [parent]: /root commit/,
    [sourceOnly]: /edits a test/,
    [testOnly]: /changes source/,
    [merge]: /the merge/,
    nope: /names none/,
  };
  for (const [sha, cause] of Object.entries(causes)) {
    await expect(addCommitTask(write({}), sha, { repo })).rejects.toThrow(cause);
  }
});

test('bare init inside a repository, then plan, from the command line', () => {
  const repo = folder();
  commit(repo, { 'src/a': '' });
  const main = [join(PACKAGE_ROOT, 'node_modules/tsx/dist/cli.mjs'), join(PACKAGE_ROOT, 'cli/main.ts')];
  const run = (...args) =>
    spawnSync(process.execPath, [...main, ...args], { cwd: join(repo, 'src'), encoding: 'utf8' });
  expect(run('init').stdout).toContain('steelyard check steelyard/campaign.yaml');
  const { stdout } = run('plan', 'steelyard/campaign.yaml', '--samples', '100000', '--name', 'big');
  expect(stdout).toMatch(/^big: 1 engine × 1 task × 2 arms × 100,000 samples = 200,000 attempts/);
  expect(stdout).toMatch(
    /2 +starter +codex +guided, baseline\n[^]*and 99,940 more blocks[^]*at most \$25.00/,
  );
  expect(run('plan', 'gone.yaml')).toMatchObject({ status: 2, stdout: '' });
});
