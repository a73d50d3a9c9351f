/**
 * The same work three ways, two at a time: a clean workspace at the SHA, a fresh home, a stand-in agent, the
 * patch, a verifier on a second clean tree, and the result stored. Each gives its wall time in seconds, from a
 * cold start, and throws unless every attempt passed.
 */
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { FINISH, say, writeTree } from '../test/support/campaign.ts';
import { makeHome } from '../test/support/home.ts';
import { installPeer } from './peer.ts';

export interface Work {
  repo: string;
  sha: string;
  /** A tracked file, which the agent edits. */
  edited: string;
  attempts: number;
}

const peer = await installPeer();
// All three get the same git.
const PATH = `${peer.gitFolder}:${process.env.PATH}`;
const STREAM = say(
  { type: 'thread.started', thread_id: '1' },
  { type: 'item.completed', item: { id: '1', type: 'agent_message', text: 'Done.' } },
);

const agentOf = ({ edited }: Work) =>
  `cat > /dev/null; echo 'was fixed' >> '${edited}'; echo seen > "$HOME/history"; ${STREAM}; ${FINISH}`;
const verifierOf = ({ edited }: Work) => `grep -q 'was fixed' '${edited}'`;
const withTree = (work: Work, body: string) =>
  `top=$(mktemp -d); tree=$top/\${top##*.}; until git -C '${work.repo}' worktree add -q --detach $tree ${work.sha}; do :; done; (cd $tree && ${body}); code=$?
   git -C '${work.repo}' worktree remove --force $tree; rm -rf $top`;
const verifyScriptOf = (work: Work) =>
  `#!/bin/sh\n${withTree(work, `git apply && ${verifierOf(work)}`)}; exit $code`;

async function timed(run: () => Promise<unknown>): Promise<number> {
  // The last contender's unwritten pages would otherwise be this one's to flush.
  await execa`sync`;
  const began = performance.now();
  await run();
  return (performance.now() - began) / 1000;
}

async function inFolder(run: (folder: string) => Promise<number>): Promise<number> {
  const folder = mkdtempSync(join(tmpdir(), 'bench-'));
  return run(folder).finally(() => rmSync(folder, { recursive: true }));
}

/** In a new home: making the database, fetching, `check`, and starting and stopping the services all count. */
async function steelyard(work: Work): Promise<number> {
  const home = makeHome();
  const campaign = {
    name: 'bench',
    corpus: { repo: work.repo, sha: work.sha },
    engines: { agent: { kind: 'command', format: 'codex', run: agentOf(work) } },
    samples: work.attempts / 2,
    concurrency: 2,
    budget: { tokens: 1e9 },
    arms: { a: {}, b: {} },
    tasks: { fix: { prompt: 'Fix it.', verify: { run: verifierOf(work) } } },
  };
  writeTree(home.folder, { 'campaign/campaign.json': JSON.stringify(campaign) });
  try {
    const seconds = await timed(() =>
      home.steelyard(['run', join(home.folder, 'campaign/campaign.json'), '--yes'], { env: { PATH } }),
    );
    assert.deepEqual(await home.sql('select outcome, count(*) from attempts group by 1'), [
      { outcome: 'solved', count: work.attempts },
    ]);
    return seconds;
  } finally {
    await home.close();
  }
}

function promptfoo(work: Work): Promise<number> {
  return inFolder(async (folder) => {
    const provider = {
      working_dir: work.repo,
      copy_working_dir: 'git',
      codex_path_override: join(folder, 'agent'),
      apiKey: 'invented',
    };
    const config = {
      prompts: ['Fix it.'],
      providers: ['a', 'b'].map((label) => ({ id: 'openai:codex-sdk', label, config: provider })),
      defaultTest: { assert: [{ type: 'javascript', value: 'file://verify.cjs' }] },
      tests: Array.from({ length: work.attempts / 2 }, (_, sample) => ({ vars: { sample } })),
    };
    const { version } = JSON.parse(
      readFileSync(join(peer.folder, 'node_modules/@openai/codex-sdk/package.json'), 'utf8'),
    );
    writeTree(folder, {
      'promptfooconfig.json': JSON.stringify(config),
      agent: `#!/bin/sh\ncase " $* " in *" --version "*) echo codex-cli ${version}; exit;; esac
        while [ $# -gt 0 ]; do [ "$1" = --cd ] && cd "$2"; shift; done
        HOME=$(mktemp -d); ${agentOf(work)}; rm -rf "$HOME"`,
      verify: verifyScriptOf(work),
      'verify.cjs': `module.exports = (_output, { providerResponse }) => new Promise((resolve) =>
        require('child_process').execFile(__dirname + '/verify', (error) => resolve(!error)).stdin.end(providerResponse.metadata.workspaceDiff));`,
    });
    symlinkSync(join(peer.folder, 'node_modules'), join(folder, 'node_modules'));
    const env = { PATH, HOME: folder, PROMPTFOO_DISABLE_TELEMETRY: '1', PROMPTFOO_DISABLE_UPDATE: '1' };
    // It posts one event even with telemetry off, so it gets no network.
    const command = [
      '--map-current-user',
      '--net',
      peer.node,
      peer.main,
      'eval',
      '--no-cache',
      '--no-table',
      '-j',
      '2',
      '-o',
      'out.json',
    ];
    const seconds = await timed(() =>
      execa('unshare', command, { cwd: folder, env, extendEnv: false, stdin: 'ignore' }),
    );
    assert.equal(
      JSON.parse(readFileSync(join(folder, 'out.json'), 'utf8')).results.stats.successes,
      work.attempts,
    );
    return seconds;
  });
}

function loop(work: Work): Promise<number> {
  return inFolder(async (folder) => {
    const attempt = `HOME=$top ${folder}/agent < /dev/null > ${folder}/$1.jsonl && git add -A && git diff --cached --binary > ${folder}/$1.patch`;
    writeTree(folder, {
      agent: `#!/bin/sh\n${agentOf(work)}`,
      verify: verifyScriptOf(work),
      attempt: `#!/bin/sh\n${withTree(work, attempt)}\n./verify < $1.patch; echo $? >> results`,
    });
    const options = { cwd: folder, env: { PATH }, extendEnv: false };
    const seconds = await timed(() =>
      execa('sh', ['-c', `seq ${work.attempts} | xargs -P2 -n1 ./attempt`], options),
    );
    assert.equal(readFileSync(join(folder, 'results'), 'utf8'), '0\n'.repeat(work.attempts));
    return seconds;
  });
}

export const CONTENDERS = { steelyard, promptfoo, loop };
