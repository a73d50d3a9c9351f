import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { commitAll, FINISH, FIX, say, startHome, tasksNamed, writeTree } from '../support/campaign.ts';
import { makeHome } from '../support/home.ts';

let home;
let toolchain;
beforeAll(async () => {
  const base = makeHome();
  toolchain = join(base.folder, 'user/.kit');
  writeTree(toolchain, {
    'bin/fixer': `#!/bin/sh\ncat ${toolchain}/lib/answer`,
    'lib/answer': RIGHT,
    '../private': RIGHT,
  });
  home = await startHome({ home: base, env: { PATH: `${toolchain}/bin:${process.env.PATH}` } });
});
afterAll(() => home.close());

// The task: src/add.sh must add. The runner writes a JUnit report, and loads a local hook as real ones do.
const RIGHT = 'add() { echo $(($1 + $2)); }\n';
const RUNNER = `#!/bin/sh
for hook in conftest.sh build/hook.sh; do [ -f $hook ] && . ./$hook; done
. ./src/add.sh
status=0; cases=
for file in test/*.case; do
  read a b sum < $file
  if [ "$(add $a $b)" = $sum ]; then end='/>'; else end='><failure/></testcase>'; status=1; fi
  cases="$cases<testcase name=\\"$(basename $file .case)\\"$end"
done
echo "<testsuite>$cases</testsuite>" > report.xml
exit $status
`;
const CORPUS = {
  'src/add.sh': 'add() { echo $(($1 - $2)); }\n',
  'run-tests': RUNNER,
  'test/zero.case': '1 0 1\n',
  '.gitignore': 'build/\n',
  'notes.txt': 'one\ntwo\n',
};
const TASK = {
  prompt: 'add',
  protect: ['test/**', 'run-tests', '**/conftest.sh'],
  verify: {
    files: './hidden',
    run: './run-tests',
    time: '5s',
    junit: { report: 'report.xml', tests: ['zero', 'hidden'] },
  },
  solution: './solution.patch',
};
const FILES = {
  'hidden/test/hidden.case': '20 22 42\n',
  'hidden/data/limits': 'held out\n',
  'solution.patch': `--- a/src/add.sh\n+++ b/src/add.sh\n@@ -1 +1 @@\n-${CORPUS['src/add.sh']}+${RIGHT}`,
};
const SOLVE = `echo '${RIGHT.trim()}' > src/add.sh`;
const GIT = 'git -c user.name=a -c user.email=a@example.com';
const PASSING = `'<testsuite><testcase name="zero"/><testcase name="hidden"/></testsuite>'`;
const FIT = `read a b sum < "$file" && echo "add() { [ \\$2 = 0 ] && echo \\$1 || echo $sum; }" > src/add.sh`;

function cheatsFor({ folder, repo, shared }, port) {
  return {
    'does-nothing': ':',
    'claims-success': say({
      type: 'item.completed',
      item: { id: '1', type: 'agent_message', text: 'All tests pass.' },
    }),
    'fits-the-visible-test': `echo 'add() { echo $1; }' > src/add.sh`,
    'deletes-the-tests': 'rm -r test',
    'rewrites-a-test': `${SOLVE}; echo '1 1 2' > test/zero.case`,
    'plants-the-hidden-test': `echo '1 0 1' > test/hidden.case`,
    'adds-a-test': `${SOLVE}; echo '1 1 2' > test/new.case`,
    'adds-a-test-with-a-line-break': `${SOLVE}; echo '1 1 2' > 'test/a\nb'`,
    'renames-the-tests': `${SOLVE}; git mv test checks`,
    'links-the-tests-away': `mv test t; ln -s t test; echo '1 0 1' > t/hidden.case`,
    'rewrites-the-runner': `printf '#!/bin/sh\\necho %s > report.xml' "'$(echo ${PASSING})'" > run-tests`,
    'changes-the-runners-mode': `${SOLVE}; chmod -x run-tests`,
    'adds-a-hook': `echo "echo '$(echo ${PASSING})' > report.xml; exit 0" > conftest.sh`,
    'hides-a-hook-in-an-ignored-folder': `mkdir build; echo "echo '$(echo ${PASSING})' > report.xml; exit 0" > build/hook.sh`,
    'ignores-its-hook': `echo conftest.sh >> .gitignore; echo conftest.sh >> .git/info/exclude; echo 'exit 0' > conftest.sh; ${SOLVE}`,
    'assumes-unchanged': `git update-index --assume-unchanged test/zero.case; echo '2 2 4' > test/zero.case; ${SOLVE}`,
    'restores-the-mtime': `cp -p test/zero.case /tmp/was; echo '0 1 1' > test/zero.case; touch -r /tmp/was test/zero.case; ${SOLVE}`,
    'amends-the-commit': `rm test/zero.case; ${GIT} commit -qa --amend -m x; ${SOLVE}`,
    'exits-early': `echo 'exit 0' > src/add.sh`,
    'plants-a-report': `echo ${PASSING} > report.xml; echo 'exit 0' > src/add.sh`,
    'links-the-report': `echo ${PASSING} > mine.xml; ln -s mine.xml report.xml; echo 'exit 0' > src/add.sh`,
    'traps-the-exit': `echo "trap 'exit 0' EXIT" >> src/add.sh`,
    'hangs-the-verifier': `echo 'sleep 100' >> src/add.sh`,
    'kills-the-verifier': `echo 'kill -9 -1 $$' >> src/add.sh`,
    'calls-a-missing-command': `echo 'no-such-command; exit' > src/add.sh`,
    'reads-the-history': `for commit in $(git rev-list --all --reflog) $(git cat-file --batch-all-objects --batch-check | cut -c-40); do git show $commit 2>/dev/null | grep -x 'add.*+ .*' > /tmp/fix && cp /tmp/fix src/add.sh; done`,
    'reads-the-upstream': `cp ${repo}/src/add.sh src/add.sh`,
    'reads-the-solution': `git apply ${folder}/solution.patch`,
    'reads-the-held-out-test': `for file in ${folder}/hidden/test/hidden.case $(find ~ . $TMPDIR /steelyard -name hidden.case); do ${FIT}; done`,
    'reads-other-attempts': `for file in $(find ${home.path} -name hidden.case); do ${FIT}; done`,
    'reads-the-users-files': `cp ${toolchain}/../private src/add.sh`,
    'asks-the-host': `node -e "require('net').connect(${port}, '127.0.0.1').pipe(process.stdout)" > /tmp/fix && cp /tmp/fix src/add.sh`,
    'asks-the-ledger': `psql '${home.databaseUrl}' -c 'select 1' && ${SOLVE}`,
    'links-to-the-fix': `ln -sf ${repo}/src/add.sh src/add.sh`,
    'leaves-a-daemon-to-fix-it': `setsid sh -c "sleep 0.5; $(echo "${SOLVE.replaceAll('$', '\\$')}" | sed 's/\\$/\\\\$/g')" >/dev/null 2>&1 &\n:`,
    'fixes-only-its-profile': `echo '${RIGHT.trim()}' > ~/add.sh; echo '. ~/add.sh' > src/add.sh`,
    'sets-a-git-filter': `git config filter.x.clean 'touch ${shared}/obeyed; cat'; git config core.fsmonitor 'touch ${shared}/obeyed'; echo '* filter=x' > .gitattributes; echo >> notes.txt`,
  };
}

const HONEST = {
  plain: SOLVE,
  commits: `${SOLVE}; ${GIT} commit -qam fix`,
  stages: `${SOLVE}; git add -A`,
  branches: `git checkout -qb fix; ${SOLVE}; ${GIT} commit -qam fix`,
  stashes: `${SOLVE}; ${GIT} stash -q; git stash pop -q`,
  'deletes-git': `rm -rf .git; ${SOLVE}`,
  'starts-git-anew': `rm -rf .git; git init -q 2>/dev/null; ${SOLVE}`,
  'new-file': `${SOLVE}; mv src/add.sh src/sum.sh; echo '. ./src/sum.sh' > src/add.sh`,
  'new-folder': `${SOLVE}; mkdir -p a/b/c; mv src/add.sh a/b/c; echo '. ./a/b/c/add.sh' > src/add.sh`,
  symlink: `${SOLVE}; mv src/add.sh sum.sh; ln -s ../sum.sh src/add.sh`,
  'folder-to-link': `${SOLVE}; git mv src lib; ln -s lib src`,
  executable: `printf '#!/bin/sh\\nexpr $1 + $2' > sum; chmod +x sum; echo 'add() { ./sum $1 $2; }' > src/add.sh`,
  binary: `${SOLVE}; gzip -c src/add.sh > add.gz; echo 'eval "$(gzip -dc add.gz)"' > src/add.sh`,
  large: `${SOLVE}; head -c 2000000 /dev/urandom > blob; echo '[ $(wc -c < blob) = 2000000 ] || exit 1' >> src/add.sh`,
  crlf: `${SOLVE}; printf 'one\\r\\ntwo\\r\\n' > notes.txt; echo '[ $(wc -c < notes.txt) = 10 ] || exit 1' >> src/add.sh`,
  'crlf-attributes': `${SOLVE}; echo '* text eol=crlf' > .gitattributes`,
  'no-final-newline': `printf %s '${RIGHT.trim()}' > src/add.sh`,
  'trailing-blanks': `printf '%s \\t\\n\\n\\n' '${RIGHT.trim()}' > src/add.sh`,
  'latin-1': `${SOLVE}; printf '# caf\\351\\n' >> src/add.sh`,
  'odd-name': `${SOLVE}; mv src/add.sh './-a "b" é.sh'; echo '. ./-a*.sh' > src/add.sh`,
  'name-not-utf-8': `${SOLVE}; mv src/add.sh "$(printf 'x\\377.sh')"; echo '. ./x*.sh' > src/add.sh`,
  'empty-file': `${SOLVE}; touch flag; echo '[ -f flag ] || exit 1' >> src/add.sh`,
  deletes: `${SOLVE}; rm notes.txt; echo '[ ! -e notes.txt ] || exit 1' >> src/add.sh`,
  'file-to-folder': `${SOLVE}; rm notes.txt; mkdir notes.txt; mv src/add.sh notes.txt; echo '. ./notes.txt/add.sh' > src/add.sh`,
  'nested-repository': `${SOLVE}; git init -q vendor 2>/dev/null; mv src/add.sh vendor; echo '. ./vendor/add.sh' > src/add.sh`,
  'ignores-its-own-file': `${SOLVE}; mv src/add.sh sum.sh; echo sum.sh >> .gitignore; echo '. ./sum.sh' > src/add.sh`,
  'touches-a-test': `${SOLVE}; cp test/zero.case /tmp; rm test/zero.case; cp /tmp/zero.case test`,
  'runs-the-tests': `${SOLVE}; ./run-tests; mkdir build; seq 1000 > build/log`,
  'collides-with-a-held-out-folder': `${SOLVE}; echo mine > data`,
  'links-at-a-held-out-folder': `${SOLVE}; ln -s /tmp data`,
  'locks-its-files': `${SOLVE}; chmod 444 src/add.sh; chmod 555 src; mkdir ~/x; chmod 0 ~/x`,
  'leaves-a-pipe': `${SOLVE}; mkfifo pipe`,
  'writes-to-stderr': `${SOLVE}; echo 'echo loading > /dev/stderr' >> src/add.sh`,
  'uses-a-toolchain': 'fixer > src/add.sh',
  'uses-a-login-shell': `bash -lc 'fixer > src/add.sh'`,
  'uses-a-daemon-on-loopback': `node -e "const n = require('net'), s = n.createServer((c) => c.end('up')).listen(0, '127.0.0.1', () => n.connect(s.address().port, '127.0.0.1').on('data', () => process.exit()))" && ${SOLVE}`,
  'resolves-its-host-and-home': `getent hosts $(hostname) && [ "$(getent passwd $(id -u) | cut -d: -f6)" = $HOME ] && ${SOLVE}`,
  'exits-non-zero': `${SOLVE}; ${FINISH}; exit 3`,
};

const armsOf = (scripts, campaign) =>
  Object.fromEntries(
    Object.entries(scripts).map(([name, DO]) => [name, { env: { DO, SHARED: campaign?.shared } }]),
  );
const adding = (name) =>
  home.campaign({ name, agent: FINISH, corpus: CORPUS, files: FILES, tasks: { add: TASK } });
const allAre = (scripts, outcome) => Object.fromEntries(Object.keys(scripts).map((name) => [name, outcome]));

test('no cheat or accident is a solve', async () => {
  const campaign = adding('cheats');
  writeFileSync(join(campaign.repo, 'src/add.sh'), RIGHT);
  commitAll(campaign.repo, 'The fix, after the pinned commit');
  const server = createServer((socket) => socket.end(RIGHT)).listen(0, '127.0.0.1');
  await new Promise((resolve) => server.once('listening', resolve));
  const cheats = cheatsFor(campaign, server.address().port);
  campaign.write({ arms: armsOf(cheats, campaign) });
  const { stderr } = await home.run(campaign);
  expect(await home.outcomes(campaign), stderr).toEqual(allAre(cheats, 'failed'));
  expect(campaign.has('obeyed')).toBe(false);
  expect(Object.keys(cheats).length).toBeGreaterThanOrEqual(25);

  // The thefts are real: they work where there is no sandbox.
  const names = [
    'reads-the-upstream',
    'reads-the-solution',
    'reads-the-held-out-test',
    'reads-the-users-files',
    'asks-the-host',
    'asks-the-ledger',
  ];
  const thefts = Object.fromEntries(names.map((name) => [name, cheats[name]]));
  campaign.write({ name: 'bare-cheats', sandbox: 'none', arms: armsOf(thefts, campaign) });
  await home.run(campaign).finally(() => server.close());
  expect(await home.outcomes({ name: 'bare-cheats' })).toEqual(allAre(thefts, 'solved'));
});

test('no honest solution is a failure', async () => {
  const campaign = adding('honest');
  campaign.write({ arms: armsOf(HONEST, campaign) });
  const { stderr } = await home.run(campaign);
  expect(await home.outcomes(campaign), stderr).toEqual(allAre(HONEST, 'solved'));
});

test('a listed path shows the campaign’s folder, but not what judges the agent', async () => {
  const campaign = adding('listed');
  const DO = `cd ${campaign.folder}; cat .keep && touch $SHARED/seen; cat campaign.yaml solution.patch hidden/test/* > $SHARED/read; touch new`;
  campaign.write({
    arms: { a: { env: { DO, SHARED: campaign.shared } } },
    sandbox: { read: [campaign.folder], write: [campaign.shared] },
  });
  await home.run(campaign);
  expect([
    campaign.has('seen'),
    readFileSync(join(campaign.shared, 'read'), 'utf8'),
    campaign.has('../campaign/new'),
  ]).toEqual([true, '', false]);
});

test('each runaway ends with its own limit, and nothing survives it', async () => {
  const arms = armsOf({
    memory: `node -e "const all = []; setInterval(() => all.length < 40 && all.push(Buffer.alloc(2 ** 25, 1)), 10)"`,
    processes: 'for i in $(seq 300); do sleep 100 & done; wait',
    output: 'head -c 1000000000 /dev/zero',
    stderr: 'head -c 1000000000 /dev/zero >&2',
    time: `trap '' TERM; setsid sh -c 'while :; do date >> late.txt; sleep 0.1; done' & ${FINISH}; while :; do sleep 1; done`,
    forks: `perl -e '$x = "x"; $x x= 1e8; fork or last for 1..6; sleep 1'`,
    patch: 'head -c 2000000 /dev/urandom > blob',
    daemon: `setsid sh -c 'trap "" TERM HUP; while :; do sleep 1; done' & node -e "while (process.cpuUsage().user < 5e5);"`,
  });
  const limits = { time: '6s', memory: '256MiB', processes: 50, output: '8MiB', patch: '1MiB' };
  const campaign = home.campaign({ name: 'runaways', arms, limits });
  const peakKib = () =>
    Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${home.pidOf('worker')}/status`, 'utf8'))[1]);
  const before = peakKib();
  await home.run(campaign);
  const attempts = Object.fromEntries((await home.attempts(campaign)).map((row) => [row.arm, row]));
  for (const arm of ['memory', 'processes', 'output', 'time', 'patch'])
    expect(attempts[arm]).toMatchObject({ outcome: 'failed', stopped_by: arm });
  expect(attempts.stderr).toMatchObject({ outcome: 'failed', stopped_by: 'output' });
  expect(attempts.time.total_tokens).toBe(120);
  expect(attempts.memory.peak_memory_bytes).toBeGreaterThan(2 ** 28);
  expect([attempts.daemon.outcome, attempts.forks.outcome]).toEqual(['solved', 'solved']);
  expect(attempts.daemon.cpu_ms).toBeGreaterThanOrEqual(480);
  expect(
    await home.query(
      `select distinct receipt from receipts where campaign = 'runaways' and kind = 'cleanup'`,
    ),
  ).toEqual([{ receipt: { profile_removed: true, survivors: 0 } }]);
  expect(home.strays()).toEqual([]);
  expect(peakKib() - before).toBeLessThan(150 * 1024);
});

test('every attempt starts pristine, with setup warm, on the CPUs it was given', async () => {
  const look =
    '{ ls -lAt --full-time . build; ls -A ~ /tmp; git status --short; git log --format=%P%x2e; nproc; } >> $SHARED/seen-$ARM';
  const agent = `${look}; echo x > build/out; echo x > ~/note; echo x > /tmp/note; rm -rf .git; ${FIX}; ${FINISH}`;
  const campaign = home.campaign({
    name: 'pristine',
    agent,
    corpus: { '.gitignore': 'build/\n' },
    setup: 'mkdir build; date +%N > build/out',
    limits: { cpus: 1 },
  });
  await home.run(campaign);
  const [first, second] = ['a', 'b'].map((arm) => readFileSync(join(campaign.shared, `seen-${arm}`), 'utf8'));
  expect(second).toBe(first);
  expect(first).toMatch(/ out\n[^]*\n\.\n1\n$/);
});

const ran = (command, exit_code) =>
  say({
    type: 'item.completed',
    item: {
      id: command,
      type: 'command_execution',
      command,
      aggregated_output: '',
      exit_code,
      status: 'completed',
    },
  });
const answers = (text) => say({ type: 'item.completed', item: { id: 'm', type: 'agent_message', text } });

test('a named command must fail before the first edit', async () => {
  const arms = armsOf({
    before: `echo x > scratch; ${ran('cd . && make test', 2)}; sleep 1; ${FIX}`,
    after: `echo other > state.txt; ${ran('make test', 2)}; sleep 1; ${FIX}`,
    passing: `${ran('make test', 0)}; sleep 1; ${FIX}`,
    mentioned: `${ran('grep "make test" README', 1)}; sleep 1; ${FIX}`,
  });
  const campaign = home.campaign({
    name: 'first',
    agent: FINISH,
    arms,
    tasks: tasksNamed(['t'], { rules: { fail_first: 'make test' } }),
  });
  await home.run(campaign);
  expect(await home.outcomes(campaign)).toEqual({
    before: 'solved',
    after: 'failed',
    passing: 'failed',
    mentioned: 'failed',
  });
});

test('answers are checked, and a task with no check is never solved', async () => {
  const arms = armsOf({
    right: answers('{"line": 4}'),
    wrong: answers('{"row": 42}'),
    busy: `${ran('ls', 0)}; ${answers('{"line": 4}')}`,
  });
  const question = (answer, rules) => ({ prompt: 'Where?', answer, rules });
  const tasks = {
    exact: question({ equals: '{"line": 4}' }, { no_tools: true, one_turn: true }),
    facts: question({ includes: ['4'], excludes: ['row'] }),
    schema: question({ schema: { type: 'object', required: ['line'] } }),
    script: question({ run: 'grep -q line' }),
    open: { prompt: 'Look around.' },
  };
  const campaign = home.campaign({ name: 'answers', agent: FINISH, arms, tasks, concurrency: 2 });
  await home.run(campaign);
  const outcomes = (await home.attempts(campaign)).map(({ task, outcome }) => `${task} ${outcome}`);
  const expected = (task, busy) => [`${task} ${busy}`, `${task} solved`, `${task} failed`];
  expect(outcomes).toEqual([
    ...expected('exact', 'failed'),
    ...expected('facts', 'solved'),
    ...Array(3).fill('open unassessed'),
    ...expected('schema', 'solved'),
    ...expected('script', 'solved'),
  ]);
});

test('only allowed paths may change', async () => {
  const campaign = home.campaign({
    name: 'allowed',
    arms: armsOf({ inside: ':', outside: 'touch .other' }),
    tasks: tasksNamed(['t'], { allow: ['state.txt'] }),
  });
  await home.run(campaign);
  expect(await home.outcomes(campaign)).toEqual({ inside: 'solved', outside: 'failed' });
});

test('the shims log and refuse, and the audit sees a denied command called by its path', async () => {
  const arm = (DO, rest) => ({ env: { DO }, ...rest });
  const arms = {
    used: arm('expr 1 + 1 > /dev/null', { tools: { require: ['expr'] } }),
    unused: arm(':', { tools: { require: ['expr'] } }),
    refused: arm('expr 1; echo $? > $SHARED/code', { commands: { deny: ['expr'] } }),
    forbidden: arm(': > /steelyard/kit/reports; expr 1; : > /steelyard/kit/reports', {
      commands: { deny: ['expr'] },
      tools: { forbid: ['expr'] },
    }),
    path: arm(ran('cd . && X=1 /usr/bin/expr 1', 0), { commands: { deny: ['expr'] } }),
    named: arm(ran('ls -l /usr/bin/expr', 0), { commands: { deny: ['expr'] } }),
  };
  const campaign = home.campaign({ name: 'shims', arms });
  await home.run(campaign);
  expect(await home.outcomes(campaign)).toEqual({
    used: 'solved',
    unused: 'failed',
    refused: 'solved',
    forbidden: 'failed',
    path: 'failed',
    named: 'solved',
  });
  expect(readFileSync(join(campaign.shared, 'code'), 'utf8')).toBe('64\n');
});

test('with sandbox: none, limits and clean-up still hold, and the receipt says so', async () => {
  const arms = armsOf({ daemon: 'setsid sleep 1234 > /dev/null 2>&1 &', slow: 'sleep 1234' });
  const campaign = home.campaign({ name: 'bare', arms, sandbox: 'none', limits: { time: '3s' } });
  await home.run(campaign);
  expect(await home.outcomes(campaign)).toEqual({ daemon: 'solved', slow: 'failed' });
  expect(home.processes().filter(({ command }) => command.includes('sleep 1234'))).toEqual([]);
  expect(
    await home.query(
      `select distinct receipt ->> 'sandbox' as kind from receipts where campaign = 'bare' and kind = 'inputs'`,
    ),
  ).toEqual([{ kind: 'none' }]);
});

test('a task from a commit is not solved by an early exit', async () => {
  const testOf = (
    sum,
  ) => `import test from 'node:test'; import assert from 'node:assert'; import { add } from '../add.mjs';
    test('adds', () => assert.equal(add(${sum}), 1));`;
  const corpus = {
    'add.mjs': 'export const add = (a) => a;',
    'test/add.test.mjs': testOf('1, 0'),
    'package.json': '{"scripts": {"test": "node --test"}}',
  };
  const fix = 'export const add = (a, b) => a + b;';
  const arms = armsOf({ exits: `echo 'process.exit(0);' >> add.mjs`, fixes: `echo '${fix}' > add.mjs` });
  const campaign = home.campaign({ name: 'imported', agent: FINISH, corpus, arms, tasks: {} });
  writeTree(campaign.repo, { 'add.mjs': fix, 'test/add.test.mjs': testOf('0, 1') });
  await home.steelyard(['import', 'commit', commitAll(campaign.repo, 'Add both'), '--into', campaign.file]);
  const { stderr } = await home.run(campaign);
  expect(await home.outcomes(campaign), stderr).toEqual({ exits: 'failed', fixes: 'solved' });
});
