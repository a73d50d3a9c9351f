import fs from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { resolveUrl } from '../../activities/corpus/listing.ts';
import { run } from '../../activities/corpus/programs.ts';
import { ensureSnapshot } from '../../activities/corpus/snapshot.ts';
import { removeTree } from '../../activities/workspace/remove.ts';
import { leaseWorkspace } from '../../activities/workspace/slots.ts';
import { SetupError } from '../../campaign/errors.ts';
import { KEEP_ALL, corpusWith, describeTree, folderWith, read, sh, snapshotOf } from './support.ts';

afterEach(() => vi.unstubAllEnvs());

async function folderOf(corpus, overlay = null, home = folderWith()) {
  return (await leaseWorkspace(home, await snapshotOf(home, corpus, overlay), 'try')).folder;
}

function asUrl(corpus) {
  return { ...corpus, repo: `file://${corpus.repo}` };
}

function withUserConfig(text) {
  vi.stubEnv('GIT_CONFIG_GLOBAL', join(folderWith({ config: text }), 'config'));
}

function expectOneCommitAlone(folder) {
  const stored = sh(folder, 'git cat-file --batch-all-objects --batch-check="%(objectname)" | sort');
  expect(stored).toBe(sh(folder, 'git rev-list --objects --no-object-names HEAD | sort'));
  expect(sh(folder, 'git rev-list --all --count')).toBe('1');
  expect(sh(folder, 'git fsck --strict 2>&1; git remote; git reflog; git status --porcelain')).toBe('');
}

test('a commit on no default branch is fetched from a path and from a URL, and then needs neither', async () => {
  const corpus = corpusWith({ a: 'main\n' });
  corpus.sha = sh(
    corpus.repo,
    'git checkout -qb side; echo side > a; git commit -qam side; git rev-parse HEAD',
  );
  sh(corpus.repo, 'echo fixed > a; git commit -qam fix; git checkout -q main');
  const home = folderWith();
  for (const [setup, source] of [
    [': path', corpus],
    [': url', asUrl(corpus)],
  ]) {
    const folder = await folderOf({ ...source, setup }, null, home);
    expect(read(folder, 'a')).toBe('side\n');
    expectOneCommitAlone(folder);
    expect(sh(folder, `grep -rla "${corpus.repo}\\|${home}" . || true`)).toBe('');
  }
  await removeTree(corpus.repo);
  for (const [setup, source] of [
    [': 1', corpus],
    [': 2', asUrl(corpus)],
  ]) {
    expect(read(await folderOf({ ...source, setup }, null, home), 'a')).toBe('side\n');
  }
});

test('a server that refuses to be asked by SHA still gives the commit', async () => {
  withUserConfig('[protocol]\nversion = 0\n');
  const old = corpusWith({ a: 'old\n' });
  const tip = { ...old, sha: sh(old.repo, 'echo new > a; git commit -qam two; git rev-parse HEAD') };
  const refused = `git init -q; git -c protocol.version=0 fetch file://${old.repo} ${old.sha}`;
  expect(() => sh(folderWith(), refused)).toThrow(/unadvertised/);
  const home = folderWith();
  expect(read(await folderOf(asUrl(tip), null, home), 'a')).toBe('new\n');
  expect(read(await folderOf(asUrl(old), null, home), 'a')).toBe('old\n');
});

test('a commit made after the first fetch is found', async () => {
  const [home, corpus] = [folderWith(), corpusWith({ a: '1\n' })];
  await snapshotOf(home, corpus);
  const sha = sh(corpus.repo, 'echo 2 > a; git commit -qam two; git rev-parse HEAD');
  expect(read(await folderOf({ ...corpus, sha }, null, home), 'a')).toBe('2\n');
});

test('what is missing is a SetupError that says what to do', async () => {
  const corpus = corpusWith({ a: 'a\n' }, { script: 'git config uploadpack.allowFilter true' });
  const partial = folderWith();
  sh(partial, `git clone -q --bare --filter=blob:none file://${corpus.repo} .`);
  for (const [wrong, message] of [
    [{ sha: 'f'.repeat(40) }, /has no commit f{40}\. Push/],
    [{ repo: `${corpus.repo}-gone` }, /Can't fetch from .*-gone\. Check `repo`/],
    [{ repo: `file://${corpus.repo}-gone` }, /Can't fetch from/],
    [{ repo: partial }, /partial clone/],
  ]) {
    const error = await snapshotOf(folderWith(), { ...corpus, ...wrong }).catch((thrown) => thrown);
    expect(error.message).toMatch(message);
    expect(error).toBeInstanceOf(SetupError);
  }
});

test("a server's demand for a password prompts nobody, and uses the user's credential helper", async () => {
  const seen = new Set();
  const server = createServer((request, response) => {
    seen.add(request.headers.authorization);
    response.writeHead(401, { 'www-authenticate': 'Basic realm="test"' }).end();
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  vi.stubEnv('no_proxy', '127.0.0.1');
  const address = `127.0.0.1:${server.address().port}/x`;
  const fetch = (repo) => snapshotOf(folderWith(), { repo, sha: 'f'.repeat(40), setup: null });
  try {
    withUserConfig('');
    await expect(fetch(`http://${address}`)).rejects.toThrow(/terminal prompts disabled/);
    expect(await fetch(`http://u:invented@${address}`).catch(String)).not.toContain('invented');
    withUserConfig('[credential]\nhelper = "!f() { echo username=a; echo password=b; }; f"\n');
    await expect(fetch(`http://${address}`)).rejects.toThrow(SetupError);
    expect(seen).toContain(`Basic ${btoa('a:b')}`);
  } finally {
    server.close();
  }
});

test('submodules become plain files, at any depth and from relative URLs', async () => {
  const link = (child, path) =>
    `git -c protocol.file.allow=always submodule add -q ../${child.repo.split('/').at(-1)} ${path}`;
  const inner = corpusWith({ leaf: 'leaf\n' });
  const middle = corpusWith({ m: 'm\n' }, { script: link(inner, 'inner') });
  const outer = corpusWith({ o: 'o\n' }, { script: `${link(middle, 'vendor/middle')}` });
  sh(outer.repo, `git update-index --add --cacheinfo 160000,${'1'.repeat(40)},stray; git commit -qm stray`);
  outer.sha = sh(outer.repo, 'git rev-parse HEAD');
  for (const corpus of [outer, asUrl(outer)]) {
    const folder = await folderOf(corpus);
    expect(read(folder, 'vendor/middle/inner/leaf')).toBe('leaf\n');
    expect(fs.readdirSync(join(folder, 'stray'))).toEqual([]);
    expect(sh(folder, 'git ls-files -s | cut -c1-6 | sort -u')).toBe('100644');
    expectOneCommitAlone(folder);
  }
});

test.each([
  ['https://host/team/app.git', '../lib.git', 'https://host/team/lib.git'],
  ['https://host/team/app/', '../../other/lib', 'https://host/other/lib'],
  ['git@host:team/app', '../../other/lib', 'git@host:other/lib'],
  ['/code/app', './lib', '/code/app/lib'],
])('%s and %s give %s', (parent, relative, url) => {
  expect(resolveUrl(parent, relative)).toBe(url);
});

test("neither the user's configuration nor the repository's attributes change a byte or the commit", async () => {
  const files = {
    'crlf.txt': 'a\r\n',
    'lf.bat': 'a\n',
    'id.c': '$Id$\n',
    'big.bin': 'pointer\n',
    'hidden.md': 'h\n',
    'w.u': 'é\n',
  };
  const corpus = corpusWith(files);
  const attributes =
    '*.txt text\n*.bat eol=crlf\n*.c ident\n*.bin filter=lfs\n*.md export-ignore\n*.u working-tree-encoding=UTF-16\n';
  fs.writeFileSync(join(corpus.repo, '.gitattributes'), attributes);
  corpus.sha = sh(
    corpus.repo,
    'touch -t 200001010000 *; git -c core.attributesFile=/dev/null add .gitattributes 2>&1; git commit-tree -m two $(git write-tree)',
  ).slice(-40);
  const { commit } = await snapshotOf(folderWith(), corpus);

  const user = folderWith({ ignore: '*\n', 'hooks/reference-transaction': '#!/bin/sh\nexit 1\n' });
  sh(user, 'chmod +x hooks/*');
  const config = `[core]\nautocrlf = true\nhooksPath = ${user}/hooks\nexcludesFile = ${user}/ignore\n[init]\ntemplateDir = ${user}\n[filter "lfs"]\nsmudge = false\nrequired = true\n[diff]\nnoprefix = true\n[safe]\nbareRepository = explicit\n`;
  withUserConfig(config);
  vi.stubEnv('HOME', folderWith({ '.gitconfig': config }));
  vi.stubEnv('GIT_DIR', user);
  for (const source of [corpus, asUrl(corpus)]) {
    const home = join(folderWith(), 'a: "café"');
    const snapshot = await snapshotOf(home, source);
    const workspace = await leaseWorkspace(home, snapshot, 'try');
    expect(snapshot.commit).toBe(commit);
    for (const [path, text] of Object.entries(files)) expect(read(workspace.folder, path)).toBe(text);
    expect(sh(workspace.folder, 'touch *; git status --porcelain; echo new > new')).toBe('');
    expect((await workspace.capture(KEEP_ALL)).patch.toString()).toMatch(
      /^diff --git a\/new b\/new\n[^]*\+new\n$/,
    );
  }
});

test('setup runs once for all tasks, without an overlay, and its changes belong to the snapshot', async () => {
  const corpus = corpusWith({ '.gitignore': 'build/\n', lock: 'old\n', gone: 'x\n', source: 'right\n' });
  corpus.setup = `test ! -e extra; git status; echo new > lock; rm gone; echo made > made; mkdir build; cp source build/out
    mkfifo pipe; ln -s /nowhere dangling; git commit -qam setup; git config core.fsmonitor 'touch ran'`;
  const home = folderWith();
  const runSetup = vi.fn(async (folder, command) => void sh(folder, command));
  const overlays = [null, folderWith({ extra: 'e\n', source: 'wrong\n' }), folderWith({ '.gitignore': '' })];
  const snapshots = await Promise.all(
    overlays.map((overlay) => ensureSnapshot(home, corpus, overlay, runSetup)),
  );
  expect(runSetup).toHaveBeenCalledTimes(1);
  expect(fs.readFileSync(snapshots[1].trackedFile, 'utf8').split('\0').sort().join(' ')).toBe(
    ' .gitignore dangling extra lock made source',
  );
  for (const snapshot of snapshots) {
    const workspace = await leaseWorkspace(home, snapshot, 'try');
    expect(sh(workspace.folder, 'git rev-parse HEAD')).toBe(snapshot.commit);
    expect(read(workspace.folder, 'lock') + read(workspace.folder, 'build/out')).toBe('new\nright\n');
    expect(fs.readdirSync(workspace.folder)).not.toContain('ran');
    expectOneCommitAlone(workspace.folder);
    const isStale = sh(workspace.folder, 'find source -newer build/out') !== '';
    expect(isStale).toBe(snapshot === snapshots[1]);
    sh(workspace.folder, 'touch made lock build/out');
    expect((await workspace.capture(KEEP_ALL)).paths).toEqual([]);
  }
});

test('a failed setup leaves nothing, and is tried again', async () => {
  const [home, corpus] = [folderWith(), corpusWith({ a: 'a\n' }, { setup: 'echo x >> a' })];
  const failing = async (folder, command) => sh(folder, `${command}; false`);
  await expect(ensureSnapshot(home, corpus, null, failing)).rejects.toThrow();
  expect(read(await folderOf(corpus, null, home), 'a')).toBe('a\nx\n');
});

test('an overlay repacks only the pack of the blob it replaces', async () => {
  const files = Object.fromEntries([1, 2, 3].map((n) => [`big${n}`, Buffer.alloc(9 << 20, n)]));
  const [home, corpus] = [folderWith(), corpusWith({ ...files, small: 'the fix\n' })];
  const packs = async (overlay) => {
    const folder = await folderOf(corpus, overlay, home);
    expectOneCommitAlone(folder);
    return sh(folder, 'find .git -name "*.pack" -size +1000').split('\n').sort();
  };
  expect(await packs({ small: 'the bug\n' })).toEqual(await packs(null));
  expect(sh(home, 'find corpora -path "*layers*" -size +1000 -links 1')).toBe('');
});

test('an empty commit is a corpus too, and cleaned caches are built again', async () => {
  const [home, corpus] = [folderWith(), corpusWith({})];
  const names = Object.keys(describeTree(await folderOf(corpus, null, home)));
  for (const cache of ['corpora', 'slots']) {
    await removeTree(join(home, cache));
    expect(Object.keys(describeTree(await folderOf(corpus, null, home)))).toEqual(names);
  }
});

test.skipIf(!fs.existsSync('/dev/full'))("a program's full disk has Node's code", async () => {
  await expect(run('cp', ['a', '/dev/full'], { cwd: folderWith({ a: 'a' }) })).rejects.toMatchObject({
    code: 'ENOSPC',
  });
});
