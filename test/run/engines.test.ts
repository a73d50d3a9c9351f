/** Each real CLI, behind the meter, against a provider on loopback. */
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { USAGE_FIELDS } from '../../campaign/usage.ts';
import { CLAUDE, CODEX, FIX, GEMINI, KEY, startHome, tasksNamed } from '../support/campaign.ts';
import { startProvider } from '../support/provider.ts';

let home;
beforeAll(async () => void (home = await startHome()));
afterAll(() => home.close());

const moves = [{ shell: FIX }, { answer: 'done' }];
const after = (fault, rest) => ({ moves, fault, after: 1, ...rest });
const usageOf = (row) => USAGE_FIELDS.map((field) => row?.[field] ?? null);

// The fix is always made first, so that a failure mistaken for a fair go would show as a solve.
const SCENARIOS = [
  ['success', { moves }, { outcome: 'solved' }],
  ['sub-agent', { moves, subagent: true }, { outcome: 'solved' }],
  ['compaction', { moves, compaction: true }, { outcome: 'solved' }],
  ['a passing 429', after('429', { times: 1, retryAfterS: 2 }), { outcome: 'solved' }],
  ['a cut stream', after('cut'), { outcome: 'error', spent_tokens: null, charged_tokens: 1e8 }],
  ['an early close', after('early-close'), { outcome: 'error' }],
  ['401', after('401'), { outcome: 'error', reason: expect.stringContaining('refused the key') }, 'halted'],
  ['quota', after('quota'), { outcome: 'error', reason: expect.stringContaining('quota') }, 'halted'],
  ['429', after('429'), { outcome: 'error', reason: expect.stringContaining('limited the rate') }],
  ['500', after('500'), { outcome: 'error', reason: expect.stringContaining('unavailable') }],
  ['context overflow', after('context'), { outcome: 'failed', stopped_by: 'context' }],
  ['no usage', after('no-usage'), { outcome: 'invalid', total_tokens: null }],
  ['time-out', { moves: [{ shell: `${FIX}; sleep 600` }] }, { outcome: 'failed', stopped_by: 'time' }],
  ['cancel', after('hang'), { outcome: 'pending', reason: 'cancelled' }, 'cancelled'],
];

describe.each([CODEX, CLAUDE, GEMINI])('$kind', (engine) => {
  const campaignFor = (name, url, rest) =>
    home.campaign({
      name: `${engine.kind}-${name.replaceAll(' ', '-')}`,
      engines: { agent: { ...engine, base_url: url } },
      arms: { a: {} },
      sandbox: {},
      retries: 0,
      budget: { tokens: 1e9, per_attempt: { tokens: 1e8 } },
      ...rest,
    });

  test.concurrent.for(SCENARIOS)(
    '%s',
    async ([name, behaviour, expected, state = 'finished'], { expect }) => {
      const provider = await startProvider(behaviour);
      try {
        const campaign = campaignFor(
          name,
          provider.url,
          name === 'time-out' ? { limits: { time: '25s' } } : {},
        );
        const running = home.run(campaign);
        if (name === 'cancel') {
          await Promise.race([
            running,
            provider.until((requests) => requests.some(({ outcome }) => outcome === 'hang')),
          ]);
          await home.steelyard(['cancel', campaign.name]);
        }
        const { stderr } = await running;
        const tries = await home.tries(campaign);
        expect(tries, stderr).toMatchObject([expected]);
        expect(await home.query('select state from campaigns where campaign = $1', campaign.name)).toEqual([
          { state },
        ]);

        const responses = await home.query(
          'select * from responses where campaign = $1 order by response',
          campaign.name,
        );
        const served = provider.served();
        const sorted = (rows) => rows.map(usageOf).sort();
        expect(responses).toHaveLength(provider.requests.length);
        expect(sorted(responses.filter((row) => row.state === 'complete'))).toEqual(
          sorted(served.map(({ usage }) => usage)),
        );
        if (name !== 'no usage') {
          expect(usageOf(tries[0])).toEqual(
            USAGE_FIELDS.map((field) => served.reduce((sum, { usage }) => sum + usage[field], 0)),
          );
        }
        if (name === 'success') expect(tries[0]).toMatchObject({ cli_gap_tokens: 0, model: engine.model });
        if (name === 'sub-agent') expect(served.map(({ role }) => role)).toContain('subagent');
        if (name === 'compaction') expect(served.map(({ role }) => role)).toContain('side');
        if (name === 'a passing 429')
          expect(tries[0].ended_at - tries[0].started_at - tries[0].agent_ms).toBeGreaterThan(1900);
        for (const { headers } of provider.requests) expect(JSON.stringify(headers)).toContain(KEY);
      } finally {
        await provider.close();
      }
    },
  );

  test('the demo rehearses', async () => {
    const demo = join(import.meta.dirname, '../../corpora/demo/campaign.yaml');
    const name = `demo-${engine.kind}`;
    const { exitCode, stderr } = await home.steelyard([
      'run',
      demo,
      '--rehearse',
      '--engines',
      engine.kind,
      '--tasks',
      'split',
      '--samples',
      '1',
      '--name',
      name,
    ]);
    expect(exitCode, stderr).toBe(0);
    expect(await home.outcomes({ name: `${name}.rehearsal` })).toEqual({ shell: 'solved', mcp: 'solved' });
  });

  test('a server that does not start is an error, before any request', async () => {
    const arms = { a: { mcp: { dead: { command: 'false' } } } };
    const campaign = campaignFor('dead', undefined, { arms, tasks: tasksNamed(['t'], { script: moves }) });
    await home.steelyard(['run', campaign.file, '--rehearse']);
    expect(await home.tries({ name: `${campaign.name}.rehearsal` })).toMatchObject([
      { outcome: 'error', reason: expect.stringContaining('MCP server dead'), spent_tokens: 0 },
    ]);
  });
});
