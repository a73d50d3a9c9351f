import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { PatchError, applyPatch, layOver, patchPaths } from '../../activities/workspace/apply.ts';
import { leaseWorkspace, withCleanTree } from '../../activities/workspace/slots.ts';
import {
  KEEP_ALL,
  asGitSees,
  corpusWith,
  describeTree,
  folderWith,
  read,
  sh,
  snapshotOf,
} from './support.ts';

const home = folderWith();
let snapshot;

beforeAll(async () => {
  const files = {
    '.gitignore': 'build/\n*.log\n',
    'src/a.txt': 'one\ntwo\n',
    'dos.txt': 'one\r\ntwo\r\n',
    'kept.log': 'tracked\n',
    'large.bin': randomBytes(200_000),
  };
  snapshot = await snapshotOf(
    home,
    corpusWith(files, { setup: 'mkdir build; touch build/out src/cache.log' }),
  );
});

async function attempt(script, options = {}) {
  const workspace = await leaseWorkspace(home, snapshot, 'try');
  sh(workspace.folder, script);
  return { workspace, ...(await workspace.capture({ ...KEEP_ALL, ...options })) };
}

function patched(patch, look) {
  return withCleanTree(home, snapshot, async (folder) => {
    await applyPatch(folder, patch);
    return look(folder);
  });
}

test.each([
  ['nothing', 'touch dos.txt; echo x > build/new; echo x > new.log', []],
  [
    'commits and the index',
    'echo 1 > a; git add a; git commit -qm a; echo 2 > b; git add b; echo 3 > c',
    ['a', 'b', 'c'],
  ],
  ['a rename', 'git mv large.bin moved.bin', ['large.bin', 'moved.bin']],
  ['CRLF', 'printf "three\\r\\n" >> dos.txt; echo "* text" > .gitattributes', ['.gitattributes', 'dos.txt']],
  ['a nested repository', 'git init -q n; cd n; echo x > x; git add x; git commit -qm x', ['n/x']],
  ['a folder with ignored files that became a file', 'rm -r src; echo x > src', ['src', 'src/a.txt']],
  ['an ignored folder that became a link', 'rm -r build; ln -s src build', ['build']],
  ['edited ignore rules', 'echo new > .gitignore; echo x > new; echo x > x.log', ['.gitignore', 'new']],
  ['a pipe in place of a file', 'rm dos.txt; mkfifo dos.txt', ['dos.txt']],
  ['names that only Windows minds', 'echo x > "git~1"; echo x > "a b\\\\c"', ['a b\\c', 'git~1']],
])('%s', async (_, script, expected) => {
  const { workspace, patch, paths } = await attempt(script);
  expect(paths).toEqual(expected);
  expect(await workspace.capture(KEEP_ALL)).toEqual({ patch, paths });
  expect(await patched(patch, (folder) => describeTree(folder, asGitSees))).toEqual(
    describeTree(workspace.folder, asGitSees),
  );
});

test('a tracked file counts even where a rule ignores it', async () => {
  expect((await attempt('echo more >> kept.log')).paths).toEqual(['kept.log']);
});

test("the agent's git configuration is not obeyed, and its links are not followed", async () => {
  const outside = folderWith({ 'a.txt': 'private\n' });
  const before = describeTree(outside);
  const { workspace, patch } = await attempt(`
    echo '* filter=x diff=x' > .gitattributes; cp .gitattributes .git/info/attributes; echo '*' > .git/info/exclude
    for key in core.fsmonitor filter.x.clean diff.x.textconv diff.external; do git config $key 'touch ${outside}/ran'; done
    rm -r src; ln -s ${outside} src; ln -s ${outside}/a.txt file`);
  expect(patch.toString()).toContain(`+${outside}/a.txt\n`);
  expect(patch.toString()).not.toContain('private');
  await workspace.release();
  expect(describeTree(outside)).toEqual(before);
});

test('a secret is gone from text, binary files, link targets and names, and from the disk', async () => {
  const redact = (bytes) => Buffer.from(bytes.toString('latin1').replaceAll('s3cret', '[key]'), 'latin1');
  const script = 'echo s3cret > text; printf "\\0s3cret" > binary; ln -s s3cret link; echo x > s3cret.txt';
  const { workspace, patch } = await attempt(script, { redact });
  const seen = await patched(patch, (folder) => sh(folder, 'cat text binary; readlink link; ls *key*'));
  expect(seen).toBe('[key]\n\0[key][key]\n[key].txt');
  await workspace.release();
  expect(sh(home, 'grep -rlaE "s3cret|\\[key\\]" . || true; find . -name scratch')).toBe('');
});

test('size is judged by the patch, and a huge file is not read', async () => {
  const maxBytes = 10_000;
  const redact = () => expect.unreachable();
  const sparse = 'dd if=/dev/null of=huge bs=1 seek=1000000000000';
  expect((await attempt(sparse, { maxBytes, redact })).tooLarge).toBe(true);
  expect((await attempt(`cd build; ${sparse}`, { maxBytes, redact })).paths).toEqual([]);
  expect((await attempt('head -c 9000 /dev/urandom > noise', { maxBytes })).tooLarge).toBe(true);
  expect((await attempt('mv large.bin moved.bin; echo x >> moved.bin', { maxBytes })).paths).toHaveLength(2);
});

const crlf = (text) => text.replaceAll('\n', '\r\n');
test.each([
  ['git diff', 'git diff', (text) => text],
  ['no prefix', 'git diff --no-prefix', (text) => text],
  ['a mail', 'git commit -qam fix; git format-patch -1 --stdout', (text) => text],
  [
    'diff -u',
    'git show HEAD:src/a.txt > src/a.txt.orig; diff -u src/a.txt.orig src/a.txt || true',
    (text) => text,
  ],
  ['a BOM and CRLF', 'git diff', (text) => `\ufeff${crlf(text)}`],
  ['UTF-16', 'git diff', (text) => Buffer.from(`\ufeff${crlf(text)}`, 'utf16le')],
  ['no last newline', 'git diff', (text) => text.trimEnd()],
])("a person's patch applies: %s", async (_, command, save) => {
  const { workspace } = await attempt('echo three >> src/a.txt');
  const patch = Buffer.from(save(`${sh(workspace.folder, command)}\n`));
  expect(await patched(patch, (folder) => read(folder, 'src/a.txt'))).toBe('one\ntwo\nthree\n');
});

test('a patch saved with CRLF makes LF files, and still fits a CRLF one', async () => {
  const added = await attempt('echo x > new');
  expect(await patched(Buffer.from(crlf(added.patch.toString())), (folder) => read(folder, 'new'))).toBe(
    'x\n',
  );
  const { patch } = await attempt('printf "three\\r\\n" >> dos.txt');
  const saved = Buffer.from(patch.toString().replace(/\r?\n/g, '\r\n'));
  expect(await patchPaths(saved)).toEqual(['dos.txt']);
  expect(await patched(saved, (folder) => read(folder, 'dos.txt'))).toBe('one\r\ntwo\r\nthree\r\n');
});

test.each([
  'not a patch\n',
  '--- a/src/a.txt\n+++ b/src/a.txt\n@@ -1,2 +1,2 @@\n-uno\n+1\n two\n',
  '--- /dev/null\n+++ ../../escaped\n@@ -0,0 +1 @@\n+x\n',
])('a bad patch is a PatchError: %j', async (text) => {
  await expect(patched(Buffer.from(text), () => {})).rejects.toThrow(PatchError);
});

test('held-out files replace a file, folder or link at any level, and are newer than the build', async () => {
  const outside = folderWith({ t: 'outside' });
  const held = folderWith({ 'link/t': '1', 'file/t': '2', folder: '3', leaf: '4', 'src/t': '5' });
  sh(held, 'chmod +x leaf; touch -t 200001010000 leaf');
  await withCleanTree(home, snapshot, async (folder) => {
    sh(folder, `ln -s ${outside} link; echo x > file; mkdir -p folder/x; ln -s ${outside}/t leaf`);
    await layOver(folder, held);
    expect(sh(folder, 'cat link/t file/t folder leaf src/t src/a.txt')).toBe('12345one\ntwo');
    expect(sh(folder, 'find leaf -type f -perm -100 -newer build/out')).toBe('leaf');
  });
  expect(fs.readFileSync(join(outside, 't'), 'utf8')).toBe('outside');
});
