import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeChanges } from '../../activities/freeze/changes.ts';
import { freeze } from '../../activities/freeze/freeze.ts';
import { folder, frozenOf, put, reader, refusal, write } from './project.ts';

const campaign = {
  arms: { a: {}, b: {}, a_b: {} },
  baseline: 'b',
  gates: { arms: ['a'], solve_rate: { min_percent: 50 } },
};

test.each([
  [{}, /^trim$/],
  [{ rehearse: true }, /^trim.rehearsal$/],
  [{ name: 'pilot', samples: 2, rehearse: true }, /^pilot.rehearsal$/],
  [{ arms: ['b', 'a'], samples: 2, effort: 'low' }, /^trim.arms-a_b.samples-2.effort-low$/],
  [{ arms: ['a_b'] }, /^trim.arms-a_b.[\da-f]{8}$/],
  [{ model: `org/${'m'.repeat(200)}`, rehearse: true }, /^trim.model-org-m{76}.[\da-f]{8}.rehearsal$/],
])('%j is stored under its own name', async (selection, name) => {
  expect((await frozenOf(campaign, selection)).name).toMatch(name);
});

test('a selection narrows the matrix, the baseline and the gates', async () => {
  expect(await frozenOf(campaign, { arms: ['a_b', 'a'], samples: 5, effort: 'low' })).toMatchObject({
    arms: [{ name: 'a' }, { name: 'a_b' }],
    baseline: 'a',
    engines: [{ effort: 'low' }],
    per_attempt: { usd: 1 },
    gates: campaign.gates,
  });
  expect((await frozenOf(campaign, { arms: ['b', 'a_b'] })).gates).toEqual({});
  expect(await refusal(campaign, { tasks: ['trin'] })).toBe(
    '--tasks: expected some of trim, got "trin". Did you mean "trim"?',
  );
  expect(await refusal(campaign, { name: 'a/b' })).toMatch(/^--name "a\/b": expected a name/);
  expect(await refusal({ engines: { script: {} } }, { model: 'm' })).toMatch(/^--model: .* got script/);
});

async function changes(before, after, edit = () => {}) {
  const root = folder({ 'hidden/a.sh': '1', 'hidden/b.sh': '1' });
  const first = await freeze(write(before, root));
  edit(root);
  const second = await freeze(write(after, root));
  const stored = JSON.parse(JSON.stringify(first.frozen));
  return describeChanges(stored, second.frozen, reader(new Map([...first.blobs, ...second.blobs])));
}

test('budget, concurrency and the caps that follow from them are no change', async () => {
  expect(await changes({}, { budget: { tokens: 5000 }, concurrency: 4 })).toEqual([]);
});

test("the library's prices are no change, and the file's are", async () => {
  const frozen = await frozenOf({});
  const old = { ...frozen, prices: { 'gpt-6.1-sol': { ...frozen.prices['gpt-6.1-sol'], input: 99 } } };
  expect(await describeChanges(old, frozen, reader(new Map()))).toEqual([]);
  const priced = (input) => ({ prices: { 'gpt-6.1-sol': { input } } });
  expect(await changes(priced(98), priced(99))).toEqual(['prices.gpt-6.1-sol.input: was 98, is now 99']);
});

test('other changes are named by key and file', async () => {
  const tasks = { t: { prompt: 'p', verify: { run: 'x', files: 'hidden' } } };
  const after = {
    tasks,
    samples: 2,
    limits: { time: '1s' },
    arms: { shell: { instructions: 'Hurry.' }, other: {} },
    budget: { usd: 10, per_attempt: { usd: 1 } },
  };
  const edit = (root) => rmSync(join(put(root, { 'hidden/a.sh': '2', 'hidden/c.sh': '' }), 'hidden/b.sh'));
  expect(await changes({ tasks }, after, edit)).toEqual([
    'arms.shell.instructions: added',
    'arms.other: added',
    'arms.mcp: removed',
    'tasks.t.verify.files: "a.sh" changed',
    'tasks.t.verify.files: "c.sh" added',
    'tasks.t.verify.files: "b.sh" removed',
    'samples: was 1, is now 2',
    'limits.time: was 1200000 ms, is now 1000 ms',
    'budget.per_attempt.usd: was 5, is now 1',
  ]);
  expect(await changes({}, { baseline: 'shell', arms: { mcp: {}, shell: {} } })).toEqual([
    'arms: the order changed',
  ]);
});
