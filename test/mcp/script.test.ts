import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import fc from 'fast-check';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { describe, expect, test } from 'vitest';
import { estimate, transcriptOf } from '../../activities/engines/script/estimate.ts';
import { readScriptTrace } from '../../activities/engines/script/trace.ts';
import { distPath } from '../../activities/host/home.ts';
import { movesOf } from '../../campaign/script.ts';
import { fixture, scratch, tapOf } from './support.ts';

const INPUT = { tokenizer: 'chars', prompt: 'Do it.', instructions: null, polling: null } as const;
const TASK = { name: 'fix', script: {}, answer: null };
const shell = (output, ms = 1) => ({ type: 'shell', command: 'make', exit: 0, output, ms, unmet: [] });

async function play(config, cwd = scratch()) {
  const home = scratch();
  const file = join(home, 'player.json');
  writeFileSync(file, JSON.stringify({ moves: [], mcp: {}, warm: false, pause_ms: 0, ...config }));
  const options = { cwd, env: { HOME: home }, reject: false, encoding: 'buffer' } as const;
  const { stdout } = await execa(process.execPath, [distPath('sandboxed', 'player.mjs'), file], options);
  return readScriptTrace(Buffer.from(stdout), INPUT);
}

describe('moves', () => {
  test("are the arm's, else the default, and end with an answer", () => {
    const task = { ...TASK, script: { mcp: [{ answer: 'mine' }], default: [{ shell: 'ls' }] } };
    expect(movesOf(task, 'mcp', null)).toEqual([{ answer: 'mine' }]);
    expect(movesOf(task, 'constructor', null)).toEqual([{ shell: 'ls' }, { answer: 'Done.' }]);
  });

  test('answer a question correctly', () => {
    const answering = (answer) => movesOf({ ...TASK, answer }, 'a', null);
    expect(answering({ equals: '42', includes: ['4'] })).toEqual([{ answer: '42' }]);
    expect(answering({ equals: null, includes: ['x', 'y'] })).toEqual([{ answer: 'x\ny' }]);
  });

  test('refuse to apply a solution that is not there', () => {
    const task = { ...TASK, script: { default: [{ apply: 'solution' }] } };
    expect(() => movesOf(task, 'a', null)).toThrow('Task fix has the step "apply: solution" but no solution');
  });

  test.each([10, 300_000])('apply %i awkward bytes quietly, and once when warm', async (length) => {
    const cwd = scratch();
    const git = execa({ cwd, encoding: 'buffer', stripFinalNewline: false });
    const [binary] = fc.sample(fc.uint8Array({ minLength: length, maxLength: length }), {
      seed: 1,
      numRuns: 1,
    });
    const files = { "it's $odd": Buffer.from('`a` \'b\' "$c" \\n!\xe9 \r\n', 'latin1'), blob: Buffer.of(0) };
    files.blob = Buffer.concat([files.blob, binary]);
    for (const [name, bytes] of Object.entries(files)) writeFileSync(join(cwd, name), bytes);
    await git`git init -q`;
    await git`git add -N .`;
    const moves = movesOf(TASK, 'a', Buffer.from((await git`git diff --binary`).stdout));
    for (const name of Object.keys(files)) rmSync(join(cwd, name));

    const trace = await play({ moves, warm: true }, cwd);
    expect(moves.length > 2).toBe(length > 10);
    expect(trace).toMatchObject({ ending: { kind: 'finished' }, estimates: { visible_bytes: 0 } });
    for (const [name, bytes] of Object.entries(files))
      expect(readFileSync(join(cwd, name)).equals(bytes)).toBe(true);
  });
});

describe('the player', () => {
  test('runs shell and MCP steps, and fails only on what was stated', async () => {
    const trace = await play({
      mcp: { fix: tapOf(fixture(), ['echo', 'refuse']).launch },
      moves: [
        { shell: "echo é; printf '\\033[31mred\\033[0m' >&2; exit 3" },
        { tool: 'fix.refuse', args: {} },
        { shell: 'kill -9 $$', exit: 0 },
        { tool: 'fix.echo', args: { text: 'hi' }, fails: true, expect: 'bye' },
        { tool: 'fix.refuse', args: {}, fails: true, expect: 'refused' },
        { answer: 'ok' },
      ],
    });
    expect(trace).toMatchObject({ ending: { kind: 'finished' }, answer: 'ok', usage: null, turns: 1 });
    expect(trace.tools).toEqual(['shell', 'fix.echo', 'fix.refuse']);
    expect(trace.events.slice(0, 2)).toMatchObject([
      { kind: 'command', ok: false, output: 'é\nred', output_bytes: 6 },
      { kind: 'mcp', server: 'fix', tool: 'refuse', ok: false, output: 'refused' },
    ]);
    expect(trace.estimates.visible_bytes).toBe(6 + 7 + 2 + 7);
    expect(trace.issues.map(({ effect, reason }) => `${effect} ${reason}`)).toEqual([
      'failed kill -9 $$: expected exit code 0, got 137',
      'failed fix.echo: expected "bye" in the output',
      'failed fix.echo: expected the call to fail',
    ]);
  });

  test('leaves the warm-up out of the trace', async () => {
    const { events } = await play({ warm: true, moves: [{ shell: 'printf x >> runs; cat runs' }] });
    expect(events.map(({ output }) => output)).toEqual(['xx']);
  });

  test('does not wait for a daemon that holds the output open', async () => {
    const { events } = await play({ moves: [{ shell: 'sleep 600 & echo $!' }] });
    expect(process.kill(Number(events[0].output))).toBe(true);
  });

  test('stops at a flood of output', async () => {
    expect((await play({ moves: [{ shell: 'yes' }] })).ending).toMatchObject({
      kind: 'limit',
      limit: 'output',
    });
  });

  test.each([
    ['exit', [], 'MCP server fix did not start'],
    ['', [{ tool: 'fix.crash', args: {} }], 'MCP server fix was lost during crash'],
    ['', [{ tool: 'fix.other', args: {} }], 'calls fix.other, which this arm is not offered'],
  ])('has no fair go without its server or tool (%#)', async (fault, moves, detail) => {
    const { ending } = await play({ moves, mcp: { fix: tapOf(fixture(fault)).launch } });
    expect(ending).toEqual({ kind: 'broken', detail: expect.stringContaining(detail) });
  });
});

describe('estimates', () => {
  test('a cut transcript keeps its whole lines', async () => {
    const lines = [shell('a', 2), shell('b', 3)].map((record) => JSON.stringify(record));
    const trace = await readScriptTrace(Buffer.from(`${lines.join('\n')}\n{"type":"she`), INPUT);
    expect(trace).toMatchObject({ measured_ms: 5, ending: { kind: 'broken' }, issues: [{ effect: 'note' }] });
  });

  test("reproduce ScalaSemantic's character proxy", async () => {
    const tokens = async (lengths) =>
      (
        await estimate(
          lengths.map((length) => shell('é'.repeat(length))),
          INPUT,
        )
      ).tool_tokens;
    expect(await tokens([399, 441, 332, 221, 259])).toBe(415);
    expect(await tokens([7926, 1519, 1515, 1515, 1511])).toBe(3498);
  });

  test('a very long run is counted in pieces, to within a token each', async () => {
    const output = `start ${'.'.repeat(20_000)}${'a'.repeat(20_000)} end`;
    const { tool_tokens } = await estimate([shell(output)], { ...INPUT, tokenizer: 'o200k_base' });
    expect(Math.abs(tool_tokens - countTokens(output))).toBeLessThanOrEqual(8);
  });

  test('a slow command is polled at the stated times, and a slow tool never', () => {
    const input = { ...INPUT, polling: { after_ms: [1000, 30_000], every_ms: 60_000 } };
    const polls = (record) =>
      [...transcriptOf([record], input)].filter(({ role }) => role === 'progress').map(({ text }) => text);
    expect(polls(shell('', 150_000))).toEqual([1, 30, 90].map((s) => `Still running after ${s} s.`));
    expect(polls(shell('', 999))).toEqual([]);
    expect(polls({ ...shell('', 150_000), type: 'tool' })).toEqual([]);
  });

  test.each([
    ['chars', (text) => Math.ceil(text.length / 4)],
    ['o200k_base', (text) => countTokens(text, { disallowedSpecial: new Set() })],
  ])('%s: the running sum equals counting each whole prefix afresh', async (tokenizer, count) => {
    const unit = fc.oneof(
      fc.constantFrom(' ', '\n', '\r', '/', "'s", '<|endoftext|>'),
      fc.string({ unit: 'grapheme' }),
    );
    const text = fc.array(unit).map((parts) => parts.join(''));
    const steps = fc.array(fc.tuple(text, fc.nat(30)).map(([output, ms]) => shell(output, ms)));
    const property = fc.asyncProperty(steps, text, async (played, instructions) => {
      const tools = [{ name: 'run', description: instructions, inputSchema: {} }];
      const records = [{ type: 'server', server: 's', tools }, ...played, { type: 'answer', text: 'ok' }];
      const input = { ...INPUT, tokenizer, instructions, polling: { after_ms: [10], every_ms: 9 } };
      let [prefix, expected] = ['', 0];
      for (const entry of transcriptOf(records, input)) {
        if (['call', 'answer'].includes(entry.role)) expected += count(prefix);
        prefix += `${entry.role}: ${entry.text}\n`;
      }
      expect((await estimate(records, input)).context_tokens).toBe(expected);
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });
});
