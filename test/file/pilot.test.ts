import { expect, test } from 'vitest';
import { samplesNeeded } from '../../analysis/power.ts';
import { describeSize } from '../../cli/plan-from.ts';
import { resultsOf, runs } from '../analysis/results.ts';
import { frozenOf } from './project.ts';

const priced = () => ({ cost_usd: 0.5 });
const shell = runs('shell', { a: [100, 180, 90, 140], b: [200, 120, 260, 150] }, priced);
const mcp = runs('mcp', { a: [120, 80, 110, 70], b: [100, 190, 130, 170] }, priced);

test('a pilot gives samples and dollars, for its own tasks or the planned ones', async () => {
  const pilot = resultsOf([...shell, ...mcp]);
  for (const [planned, tasks] of [
    [null, 2],
    [await frozenOf({}), 1],
  ]) {
    const [{ samples }] = samplesNeeded(pilot, { savingPercent: 20, tasks });
    const line = `codex, mcp against shell: ${samples} samples, ${2 * samples * tasks} attempts, about $${samples * tasks}.00`;
    expect(describeSize(pilot, 20, planned)).toContain(line);
  }
});

test('a pilot that says nothing of the spread gives no figure', () => {
  expect(describeSize(resultsOf([shell[0], mcp[0]]), 20, null)).toMatch(/too few pairs/);
  expect(() => describeSize(resultsOf(shell), 20, null)).toThrow(/two arms/);
  expect(() => describeSize(resultsOf([...shell, ...mcp], {}, { kind: 'rehearsal' }), 20, null)).toThrow(
    /real pilot/,
  );
});
