import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, readFile, rmSync, symlinkSync, truncateSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { describe, expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { freeze } from '../../activities/freeze/freeze.ts';
import { materialize } from '../../activities/host/files.ts';
import { PACKAGE_ROOT } from '../../activities/host/home.ts';
import { BASE, commit, folder, frozenOf, git, pathsIn, put, reader, refusal, SHA, write } from './project.ts';

const serving = (server, rest = {}) => ({ arms: { a: { mcp: { s: server }, ...rest } } });
const task = (spec) => ({ tasks: { t: { prompt: 'p', ...spec } } });

/** The arm's server as it would start from its snapshot, once the original is gone. */
async function snapshotted(root, campaign) {
  const { frozen, blobs } = await freeze(write(campaign, root));
  rmSync(root, { recursive: true });
  const [arm] = frozen.arms;
  const copy = await materialize(folder({ 'files/.keep': '' }), reader(blobs), arm.files);
  const [command, ...args] = [arm.mcp.s.command, ...arm.mcp.s.args].map((word) =>
    word.replace('{{arm}}', copy),
  );
  return { command, args, paths: pathsIn(blobs, arm.files) };
}

describe("an arm's files", () => {
  test('a server on the MCP SDK runs from its snapshot', async () => {
    const root = folder({
      'package.json': '{"type": "module"}',
      'greeting.txt': 'hello',
      'unused.js': '',
      'server.js': `import { readFileSync } from 'node:fs';
        import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
        import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
        import { z } from 'zod';
        const greeting = readFileSync(new URL('./greeting.txt', import.meta.url), 'utf8');
        const server = new McpServer({ name: 's', version: '1' });
        server.registerTool('greet', { inputSchema: { who: z.string() } }, ({ who }) => ({
          content: [{ type: 'text', text: greeting + ' ' + who }],
        }));
        await server.connect(new StdioServerTransport());`,
    });
    symlinkSync(join(PACKAGE_ROOT, 'node_modules'), join(root, 'node_modules'));
    const { command, args, paths } = await snapshotted(
      root,
      serving({ command: 'node', args: ['server.js'] }),
    );
    expect(paths.filter((path) => /unused\.js|campaign\.yaml|^tmp\//.test(path))).toEqual([]);
    const client = new Client({ name: 'test', version: '1' });
    await client.connect(new StdioClientTransport({ command, args }));
    const result = await client
      .callTool({ name: 'greet', arguments: { who: 'you' } })
      .finally(() => client.close());
    expect(result.content).toEqual([{ type: 'text', text: 'hello you' }]);
  });

  test('a program in node_modules/.bin runs, through linked packages', async () => {
    const root = folder({
      'node_modules/tool/cli': "#!/usr/bin/env node\nconsole.log(require('dep'));",
      'node_modules/.store/dep/index.js': "module.exports = 'found';",
    });
    chmodSync(join(root, 'node_modules/tool/cli'), 0o755);
    mkdirSync(join(root, 'node_modules/.bin'));
    symlinkSync('../tool/cli', join(root, 'node_modules/.bin/tool'));
    symlinkSync('.store/dep', join(root, 'node_modules/dep'));
    const { command } = await snapshotted(root, serving({ command: './node_modules/.bin/tool' }));
    expect(execFileSync(command, { encoding: 'utf8' })).toBe('found\n');
  });

  test('paths are rewritten, and what stays on the host is fingerprinted', async () => {
    const root = folder({
      'bin/run': '',
      'etc/a.json': '',
      'etc/b.json': '',
      'shown/db': '',
      'lib/more': '',
    });
    const args = ['--config=./etc/a.json', './shown/db', '/bin/sh', 'lib', '.', '/no/such/log', '-v'];
    const server = { command: join(root, 'bin/run'), args, env: { B: './etc/b.json', C: 'lib/more' } };
    const campaign = {
      ...serving(server, { files: ['lib'], fingerprint: ['make'] }),
      sandbox: { read: ['shown'] },
    };
    const { frozen, blobs } = await freeze(write(campaign, root));
    expect(frozen.arms[0].mcp.s).toMatchObject({
      command: '{{arm}}/bin/run',
      args: ['--config={{arm}}/etc/a.json', join(root, 'shown/db'), ...args.slice(2)],
      env: { B: '{{arm}}/etc/b.json', C: 'lib/more' },
    });
    expect(pathsIn(blobs, frozen.arms[0].files)).toEqual(['bin/run', 'etc/a.json', 'etc/b.json', 'lib/more']);
    expect(frozen.arms[0].fingerprint).toEqual(['/bin/sh', join(root, 'shown/db'), 'make']);
  });

  test('nothing held out gets in, even from a task that is not selected', async () => {
    const root = folder({
      'server.js': "require('./hidden/key.json'); require('fs').readFileSync(__dirname + '/fix.patch');",
      'hidden/key.json': '1',
      'fix.patch': '',
      '.env': 'KEY=1',
      '.git/config': '',
    });
    symlinkSync('hidden', join(root, 'alias'));
    const tasks = {
      t: { prompt: 'p', verify: { run: 'x', files: 'hidden' }, solution: 'fix.patch' },
      u: { prompt: 'p' },
    };
    const campaign = { ...serving({ command: 'node', args: ['./server.js'] }, { files: ['.'] }), tasks };
    const { frozen, blobs } = await freeze(write(campaign, root), { tasks: ['u'] });
    expect(pathsIn(blobs, frozen.arms[0].files)).toEqual(['server.js']);
    expect(
      await refusal({ ...serving({ command: 'cat', args: ['./alias/key.json'] }), tasks }, {}, root),
    ).toMatch(/held out/);
  });

  test('skills keep their folder names, and instruction files are joined', async () => {
    const root = folder({ 'x/build/SKILL.md': 's', 'a.md': '\uFEFFone\r\n', 'b.md': 'two' });
    const { frozen, blobs } = await freeze(
      write({ arms: { a: { skills: ['x/build/'], instruction_files: ['a.md', 'b.md'] } } }, root),
    );
    expect(pathsIn(blobs, frozen.arms[0].skills)).toEqual(['build/SKILL.md']);
    expect(frozen.arms[0].instruction_files).toBe('one\n\ntwo\n');
    expect(await refusal({ arms: { a: { skills: ['x'] } } }, {}, root)).toMatch(/with a SKILL.md/);
  });
});

describe("a task's folders", () => {
  test('modes and inner links are kept; .git and pipes are left out', async () => {
    const root = folder({ 'w/run.sh': '', 'w/sub/.git/config': '' });
    chmodSync(join(root, 'w/run.sh'), 0o755);
    symlinkSync('../run.sh', join(root, 'w/sub/link'));
    execFileSync('mkfifo', [join(root, 'w/pipe')]);
    const { frozen, blobs } = await freeze(write(task({ overlay: 'w' }), root));
    expect(JSON.parse(blobs.get(frozen.tasks[0].overlay))).toMatchObject([
      { path: 'run.sh', executable: true },
      { path: 'sub/link', link: '../run.sh' },
    ]);
  });

  test.each(['../other', '/bin/sh', 'here/../other'])('a link to %s is refused', async (target) => {
    const root = folder({ 'w/a': '', other: '' });
    symlinkSync('.', join(root, 'w/here'));
    symlinkSync(target, join(root, 'w/link'));
    expect(await refusal(task({ overlay: 'w' }), {}, root)).toMatch(/stay inside the folder, got link ->/);
  });

  test('an overlay may not hold what is held out, nor too much', async () => {
    const root = folder({ 'w/hidden/a': '', 'big/file': '' });
    const nested = task({ overlay: 'w', verify: { run: 'x', files: 'w/hidden' } });
    expect(await refusal(nested, {}, root)).toMatch(/got one that holds w\/hidden/);
    truncateSync(join(root, 'big/file'), 2 ** 30);
    expect(await refusal(task({ overlay: 'big' }), {}, root)).toMatch(/at most 128 MiB a file/);
  });
});

describe('a corpus', () => {
  test('a branch, tag or short SHA is refused with the SHA that it names', async () => {
    const repo = folder();
    const sha = commit(repo, { 'src/a': '1' });
    git(repo, 'tag', '-a', 'v1', '-m', 'v1');
    const bundle = join(folder(), 'app.bundle');
    git(repo, 'bundle', 'create', bundle, '--all');
    git(repo, 'update-server-info');
    const server = createServer(({ url }, response) =>
      readFile(join(repo, '.git', url.split('?')[0]), (error, bytes) =>
        response.writeHead(error ? 404 : 200).end(bytes),
      ),
    ).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const url = `http://127.0.0.1:${server.address().port}/`;
    const names = [
      [repo, 'main'],
      [repo, 'v1'],
      [`file://${repo}`, sha.slice(0, 9)],
      [bundle, 'main'],
      [url, 'main'],
      [url, 'v1'],
    ];
    for (const [where, name] of names) {
      expect(await refusal({ corpus: { repo: where, sha: name } })).toContain(`which names ${sha} now`);
    }
    expect(await refusal({ corpus: { repo, sha: SHA } })).toMatch(/which it lacks/);
    expect(await refusal({ corpus: { repo: join(repo, 'src'), sha } })).toMatch(/the root of a repository/);
    expect(await refusal({ corpus: { repo: '.', sha } })).toMatch(/expected a git repository/);
  });

  test('a commit that holds the solution is refused', async () => {
    const repo = folder();
    const [before, after] = [commit(repo, { a: '1' }), commit(repo, { 'fix.patch': 'x' })];
    const at = (sha) => ({ corpus: { repo: '.', sha }, ...task({ solution: 'fix.patch' }) });
    await frozenOf(at(before), {}, repo);
    expect(await refusal(at(after), {}, repo)).toMatch(/got one in the corpus/);
  });

  test('a corpus file brings tasks with its own paths, and a task may have its own commit', async () => {
    const tasks = { first: { prompt_file: 'p.md', script: { elsewhere: [{ answer: 'a' }] } } };
    const root = folder({
      'c/corpus.yaml': stringify({ ...BASE.corpus, setup: 'make', tasks }),
      'c/p.md': 'Ask.',
    });
    const campaign = { corpus: 'c/corpus.yaml', ...task({ corpus: { sha: 'A'.repeat(40) } }) };
    const frozen = await frozenOf(campaign, {}, root);
    expect(frozen.tasks).toMatchObject([
      { name: 'first', prompt: 'Ask.', corpus: { sha: SHA } },
      { name: 't', corpus: { repo: BASE.corpus.repo, sha: 'a'.repeat(40), setup: 'make' } },
    ]);
    expect(frozen.sandbox.hide).toContain(join(root, 'c/corpus.yaml'));
    put(root, { 'c/corpus.yaml': `${stringify(BASE.corpus)}stup: make` });
    expect(await refusal(campaign, {}, root)).toBe(
      'c/corpus.yaml:3: stup: unknown key. Did you mean "setup"?',
    );
  });
});
