import fs from 'node:fs';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { applyPatch, patchPaths } from '../../activities/workspace/apply.ts';
import { leaseWorkspace, withCleanTree } from '../../activities/workspace/slots.ts';
import { KEEP_ALL, asGitSees, corpusWith, describeTree, folderWith, sh, snapshotOf } from './support.ts';

const RUNS = { seed: Number(process.env.SEED ?? 7), numRuns: Number(process.env.RUNS ?? 50) };
const NAMES = [
  'a',
  'b',
  'src',
  'lib',
  'build',
  'x.log',
  'link',
  'caf\xe9',
  ':(odd) "\\*\n\t',
  '-r',
  '__proto__',
];
const KNOWN = [
  'a',
  'b',
  'src',
  'src/a',
  'src/lib',
  'src/lib/a',
  'lib',
  'lib/a',
  'build',
  'build/a',
  'link',
  '.gitignore',
];

const home = folderWith();
let snapshots;
let fresh;

beforeAll(async () => {
  const corpus = corpusWith(
    {
      '.gitignore': 'build/\n*.log\n',
      '.gitattributes': '* text=auto eol=crlf ident\n',
      a: 'one\ntwo $Id$\nthree\n',
      b: Buffer.from([0, 1, 2, 255]),
      'src/a': 'src\n',
      'src/lib/a': 'deep\n',
      'lib/a': 'lib\n',
    },
    {
      script: 'ln -s src link; chmod +x lib/a',
      setup: 'mkdir build; echo warm > build/a; echo noise > src/lib/x.log',
    },
  );
  snapshots = [
    await snapshotOf(home, corpus),
    await snapshotOf(home, corpus, { 'src/a': 'overlaid\n', 'src/b/a': 'new\n' }),
    await snapshotOf(home, corpus, {
      lib: 'was a folder\n',
      'b/a': 'was a file\n',
      'link/a': 'was a link\n',
    }),
  ];
  const workspaces = await Promise.all(
    snapshots.map((snapshot, at) => leaseWorkspace(home, snapshot, `fresh-${at}`)),
  );
  fresh = workspaces.map((workspace) => describeTree(workspace.folder));
});

const path = fc.oneof(
  fc.constantFrom(...KNOWN),
  fc.array(fc.constantFrom(...NAMES), { minLength: 1, maxLength: 3 }).map((names) => names.join('/')),
);
const content = fc.oneof(
  fc.constantFrom(
    '',
    'src\n',
    'SRC\n',
    'one\r\ntwo\r\n',
    'no newline',
    '$Id: x $\n',
    '*\n',
    '++ a\r\n-- b\r\n',
  ),
  fc.uint8Array({ maxLength: 40 }),
);

const clear = (at) => fs.rmSync(at, { recursive: true, force: true });
const EDITS = {
  write: (at, _, bytes) => fs.writeFileSync(at, bytes),
  replace: (at, _, bytes) => (clear(at), fs.writeFileSync(at, bytes)),
  disguise: (at, _, bytes) => {
    const { atime, mtime, size } = fs.statSync(at);
    fs.writeFileSync(at, Buffer.alloc(size, bytes.length));
    fs.utimesSync(at, atime, mtime);
  },
  remove: clear,
  folder: (at, _, bytes) => (
    clear(at),
    fs.mkdirSync(at),
    fs.writeFileSync(Buffer.concat([at, Buffer.from('/a')]), bytes)
  ),
  symlink: (at, _, bytes) => (clear(at), fs.symlinkSync(bytes.length % 2 ? 'src' : 'nowhere', at)),
  hardLink: (at, other) => fs.linkSync(at, other),
  move: (at, other) => fs.renameSync(at, other),
  swap: (at, other) => {
    const spare = Buffer.concat([at, Buffer.from('~')]);
    fs.renameSync(at, spare);
    fs.renameSync(other, at);
    fs.renameSync(spare, other);
  },
  chmod: (at, _, bytes) => fs.chmodSync(at, bytes.length % 2 ? 0o755 : 0o700),
  unexecute: (at) => fs.lstatSync(at).isFile() && fs.chmodSync(at, 0o644),
  touch: (at) => fs.lutimesSync(at, 5, 5),
};
const COMMANDS = [
  'git add -A; git commit -qm work',
  'git add -Af',
  'git stash -u',
  'git gc -q',
  'rm -rf .git',
  'rm -rf .git; git init -q',
  'git init -q src',
  'mkdir -p x.log; cd x.log; mkfifo pipe',
  'for n in $(seq 150); do : > a-long-name-that-fills-the-folder-$n; done; rm a-long-*',
];
const step = fc.oneof(
  { weight: 6, arbitrary: fc.tuple(fc.constantFrom(...Object.keys(EDITS)), path, path, content) },
  { weight: 1, arbitrary: fc.constantFrom(...COMMANDS) },
);
const attempt = [fc.nat(2), fc.array(step, { maxLength: 14, size: 'max' })];

function abuse(folder, steps) {
  const at = (relative) => Buffer.concat([Buffer.from(`${folder}/`), Buffer.from(relative, 'latin1')]);
  for (const one of steps) {
    try {
      if (typeof one === 'string') sh(folder, `export GIT_CEILING_DIRECTORIES="${home}"; ${one}`);
      else EDITS[one[0]](at(one[1]), at(one[2]), one[3]);
    } catch {
      // Many random steps make no sense where they fall.
    }
  }
}

test('a reused workspace equals a fresh one, whichever task came before', async () => {
  await fc.assert(
    fc.asyncProperty(...attempt, fc.nat(2), async (task, steps, nextTask) => {
      const used = await leaseWorkspace(home, snapshots[task], 'used');
      abuse(used.folder, steps);
      await used.release();
      expect(describeTree(used.folder)).toEqual(fresh[task]);
      const next = await leaseWorkspace(home, snapshots[nextTask], 'used');
      expect(next.folder).toBe(used.folder);
      expect(describeTree(next.folder)).toEqual(fresh[nextTask]);
      expect(sh(next.folder, 'git status --porcelain')).toBe('');
    }),
    RUNS,
  );
});

test('applying the captured patch rebuilds the tree', async () => {
  await fc.assert(
    fc.asyncProperty(...attempt, async (task, steps) => {
      const workspace = await leaseWorkspace(home, snapshots[task], 'patched');
      const before = describeTree(workspace.folder, asGitSees);
      abuse(workspace.folder, steps);
      const after = describeTree(workspace.folder, asGitSees);
      const { patch, paths } = await workspace.capture(KEEP_ALL);
      const changed = Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]);
      expect(paths).toEqual(changed.sort().map((name) => Buffer.from(name.slice(1), 'latin1').toString()));
      expect(await patchPaths(patch)).toEqual(paths);
      await withCleanTree(home, snapshots[task], async (folder) => {
        await applyPatch(folder, patch);
        expect(describeTree(folder, asGitSees)).toEqual(after);
      });
    }),
    RUNS,
  );
});
