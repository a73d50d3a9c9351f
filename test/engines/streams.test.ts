import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { unwrapShell } from '../../activities/engines/codex/stream.ts';
import { failureOf } from '../../activities/engines/failure.ts';
import { readTrace } from '../../activities/engines/table.ts';
import { KINDS } from './support.ts';

const seeded = { seed: 4, numRuns: 300 };
const read = (format, lines, servers) =>
  readTrace(format, Buffer.from(lines.map((line) => JSON.stringify(line)).join('\n')), servers);
const effects = (trace) => trace.issues.map((issue) => issue.effect);

describe('codex', () => {
  const done = (input_tokens) => ({
    type: 'turn.completed',
    usage: { input_tokens, cached_input_tokens: 5, output_tokens: 20 },
  });

  test('input already holds the cached part, counters are cumulative, and what is left out is unknown', () => {
    expect(read('codex', [done(1100), done(3300)])).toMatchObject({
      ending: { kind: 'finished' },
      turns: 2,
      usage: { input_tokens: 3300, cached_input_tokens: 5, output_tokens: 20, reasoning_tokens: null },
    });
  });

  test('zeros are no usage', () => {
    expect(
      read('codex', [{ type: 'turn.completed', usage: { input_tokens: 0, output_tokens: 0 } }]).usage,
    ).toBeNull();
  });

  test('a retry notice is not the end, and an error after the usage is', () => {
    const error = { type: 'error', message: 'last status: 429 Too Many Requests' };
    expect(read('codex', [error, done(10)]).ending.kind).toBe('finished');
    expect(read('codex', [done(10), error])).toMatchObject({
      ending: { failure: 'rate_limit' },
      usage: { input_tokens: 10 },
    });
  });

  test('a call is one event, and has no verdict until it ends', () => {
    const item = (id, rest) => ({
      id,
      type: 'command_execution',
      command: "/bin/bash -lc 'make test'",
      ...rest,
    });
    const { events, ending } = read('codex', [
      { type: 'item.started', item: item('a') },
      { type: 'item.started', item: item('b') },
      { type: 'item.completed', item: item('a', { exit_code: 2, aggregated_output: 'né' }) },
    ]);
    expect(events).toMatchObject([{ command: 'make test', ok: false, output_bytes: 3 }, { ok: null }]);
    expect(ending.kind).toBe('broken');
  });

  test('either way of quoting a command is undone', () => {
    const single = (text) => `'${text.replaceAll("'", `'"'"'`)}'`;
    const double = (text) => `"${text.replace(/[$`"\\]/g, '\\$&')}"`;
    const scripts = fc.string({ unit: fc.constantFrom(...'ab \n$`"\'\\') });
    fc.assert(
      fc.property(scripts, fc.constantFrom(single, double), (script, quote) => {
        expect(unwrapShell(`/bin/bash -lc ${quote(script)}`)).toBe(script);
      }),
      seeded,
    );
  });
});

describe('claude', () => {
  const result = (rest) => ({ type: 'result', subtype: 'success', result: 'done', ...rest });
  const block = (output_tokens) => ({
    type: 'assistant',
    message: {
      id: 'm',
      content: [],
      usage: { input_tokens: 100, cache_read_input_tokens: 5, output_tokens },
    },
  });

  test('usage repeated on each block counts once, with the cache added to the input', () => {
    expect(read('claude', [block(1), block(1), block(50)]).usage).toMatchObject({
      input_tokens: 105,
      output_tokens: 50,
    });
  });

  test('the last modelUsage wins; without one, the results add up', () => {
    const usage = { input_tokens: 10, output_tokens: 20 };
    const modelUsage = {
      big: { inputTokens: 70, outputTokens: 30 },
      small: { inputTokens: 40, outputTokens: 7 },
    };
    const early = result({ usage, modelUsage: { big: { inputTokens: 1, outputTokens: 1 } } });
    expect(read('claude', [early, result({ usage, modelUsage })]).usage).toMatchObject({
      input_tokens: 110,
      output_tokens: 37,
    });
    expect(read('claude', [block(1), result({ usage }), result({ usage })]).usage.output_tokens).toBe(40);
  });

  test.each([
    [{ is_error: true, api_error_status: 529, result: 'No.' }, { failure: 'outage' }],
    [{ is_error: true, api_error_status: 400, result: 'Credit balance is too low' }, { failure: 'quota' }],
    [{ is_error: true, terminal_reason: 'prompt_too_long' }, { limit: 'context' }],
    [{ subtype: 'error_max_turns' }, { limit: 'turns' }],
    [{ subtype: 'error_during_execution', result: undefined }, { kind: 'broken' }],
  ])('%j is no success', (fields, ending) => {
    expect(read('claude', [result(fields)])).toMatchObject({ ending, answer: null });
  });

  test('a dead server, a denied tool and a missing structured answer are issues', () => {
    const init = (rest) => ({ type: 'system', subtype: 'init', ...rest });
    const mcp_servers = [
      { name: 'a', status: 'failed' },
      { name: 'b', status: 'pending' },
    ];
    expect(effects(read('claude', [init({ mcp_servers }), result()]))).toEqual(['error']);
    const permission_denials = [{ tool_name: 'Bash' }, { tool_name: 'WebSearch' }];
    expect(effects(read('claude', [result({ permission_denials })]))).toEqual(['error', 'note']);
    expect(effects(read('claude', [init({ tools: ['StructuredOutput'] }), result()]))).toEqual(['failed']);
  });
});

describe('gemini', () => {
  const stats = { total_tokens: 150, input_tokens: 100, output_tokens: 20, cached: 60, models: { sent: {} } };
  const success = { type: 'result', status: 'success', stats };
  const say = (content) => ({ type: 'message', role: 'assistant', content, delta: true });
  const call = [
    { type: 'tool_use', tool_id: '1', tool_name: 'mcp_my_build_run_all', parameters: {} },
    { type: 'tool_result', tool_id: '1', status: 'success', output: 'ok' },
  ];

  test('thinking is output, deltas are one message, and the model is the one that was sent', () => {
    const lines = [{ type: 'init', model: 'asked' }, ...call, say('do'), say('ne'), success];
    expect(read('gemini', lines, ['my', 'my_build'])).toMatchObject({
      events: [{ server: 'my_build', tool: 'run_all', ok: true }, { text: 'done' }],
      ending: { kind: 'finished' },
      answer: 'done',
      model: 'sent',
      usage: { input_tokens: 100, cached_input_tokens: 60, output_tokens: 50, reasoning_tokens: 30 },
    });
  });

  test.each([
    [call, 'context'],
    [
      [say('x'), { type: 'error', severity: 'warning', message: 'Loop detected, stopping execution' }],
      'turns',
    ],
    [[say('x'), { type: 'error', severity: 'error', message: 'Maximum session turns exceeded' }], 'turns'],
  ])('a success that was a stop is a limit (%#)', (lines, limit) => {
    expect(read('gemini', [...lines, success]).ending).toMatchObject({ kind: 'limit', limit });
  });
});

test.each([
  [429, 'You exceeded your current quota, please check your plan and billing details.', 'quota'],
  [429, 'You exceeded your current quota. Please retry in 3s.', 'rate_limit'],
  [429, 'Too many tokens: reduce the context length.', 'rate_limit'],
  [400, 'API key not valid.', 'auth'],
  [404, 'No such model', 'request'],
  [null, 'Resource exhausted. To increase your limits, request a quota increase', 'rate_limit'],
  [null, 'unexpected status 503', 'outage'],
  [null, 'Operation cancelled.', null],
])('%s %s is %s', (status, text, failure) => {
  expect(failureOf(status, text)).toBe(failure);
});

describe.each(KINDS)('%s', (format) => {
  const last = format === 'codex' ? '{"type":"turn.completed"}' : '{"type":"result"}';

  test('malformed lines are a few notes, and the others count, after a BOM and with CRLF', () => {
    const trace = readTrace(format, Buffer.from(`\ufeff{}\r\n${'{"cut\r\n'.repeat(1000)}${last}\r\n`));
    expect(trace.ending.kind).toBe('finished');
    expect(effects(trace)).toEqual(Array(11).fill('note'));
    expect(trace.issues[0].reason).toBe('Line 2 of the stream is not a JSON object');
  });

  test('fields of any type never throw, nor give a count that is not one', () => {
    const words = (text) => fc.constantFrom(...text.split(' '));
    const types = words(
      'result assistant user message error tool_use tool_result text turn.completed turn.failed item.completed mcp_tool_call command_execution',
    );
    const keys = words(
      'usage item message content stats models modelUsage input_tokens output_tokens error name result',
    );
    const { line } = fc.letrec((tie) => ({
      line: fc
        .tuple(types, fc.dictionary(keys, tie('value'), { maxKeys: 4 }))
        .map(([type, rest]) => ({ ...rest, type })),
      value: fc.oneof(
        { maxDepth: 3 },
        fc.jsonValue({ maxDepth: 1 }),
        tie('line'),
        fc.array(tie('line'), { maxLength: 2 }),
      ),
    }));
    fc.assert(
      fc.property(fc.array(line), (lines) =>
        Object.values(read(format, lines).usage ?? {}).every(
          (count) => count === null || (Number.isInteger(count) && count >= 0),
        ),
      ),
      seeded,
    );
  });
});
