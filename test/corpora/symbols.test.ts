import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { freeze } from '../../activities/freeze/freeze.ts';
import { PACKAGE_ROOT } from '../../activities/host/home.ts';
import { answerProblems } from '../../activities/verify/answer.ts';

const study = join(PACKAGE_ROOT, 'corpora/questions');
const { frozen } = await freeze(join(study, 'campaign.yaml'), { engines: ['offline'] });
const run = execa({ cwd: join(study, 'project') });

async function outputOf(step) {
  if (step.shell) return (await run('sh', ['-c', step.shell])).stdout;
  const params = { name: step.tool.replace('symbols.', ''), arguments: step.args };
  const input = `${JSON.stringify({ id: 1, method: 'tools/call', params })}\n`;
  const { stdout } = await run({ input })`${process.execPath} ${join(study, 'server.mjs')}`;
  return JSON.parse(stdout).result.content[0].text;
}

// A script is handed its answer, so a solved attempt doesn't show that its steps would have found it.
test.each(frozen.tasks)('$name: both scripts show every fact, and the server nothing false', async (task) => {
  const shown = async (arm) => (await Promise.all(task.script[arm].map(outputOf))).join('\n');
  expect(await answerProblems({ ...task.answer, excludes: [] }, await shown('shell'))).toEqual([]);
  expect(await answerProblems(task.answer, await shown('symbols'))).toEqual([]);
});
