import { parse } from 'csv-parse/sync';
import { describe, expect, test } from 'vitest';
import { summarize } from '../../analysis/summary.ts';
import { renderCsv } from '../../report/csv.ts';
import { driftOf } from '../../report/drift.ts';
import { renderJson } from '../../report/json.ts';
import { renderMarkdown } from '../../report/markdown.ts';
import { renderText } from '../../report/text.ts';
import { attempt, generated, random, resultsOf, SHA } from '../analysis/results.ts';

const RENDER = {
  text: (report) => renderText(report, true),
  md: renderMarkdown,
  json: renderJson,
  csv: renderCsv,
};
const formats = Object.keys(RENDER) as (keyof typeof RENDER)[];
const study = (ratios: Record<string, number> = { shell: 1, mcp: 0.6 }) =>
  generated(random(1), { tasks: 3, samples: 4, ratios });

test.each(formats)('%s marks a rehearsal at the top, and has the pins', (format) => {
  const text = RENDER[format](summarize(resultsOf(study(), {}, { kind: 'rehearsal' })));
  expect(text.split('\n').slice(0, 5).join()).toMatch(/rehearsal/i);
  for (const pin of [SHA, '1.2.3', 'gpt-x', 'ab'.repeat(32), '0.1.0']) expect(text).toContain(pin);
});

test('the terminal has the verdict first, and fits 100 columns with long names', () => {
  const attempts = study({ ['shell-'.repeat(10)]: 1, ['x'.repeat(120)]: 0.6 });
  const report = summarize(resultsOf(attempts.map((one) => ({ ...one, task: one.task.repeat(12) }))));
  expect(renderText(report)).toMatch(/^Cheaper:/);
  for (const line of renderText(report, true).split('\n')) expect(line.length).toBeLessThanOrEqual(100);
});

test('no figure is printed from no data', () => {
  const report = summarize(
    resultsOf([attempt({ outcome: 'pending' }), attempt({ arm: 'mcp', outcome: 'error' })]),
  );
  for (const text of [renderText(report, true), renderMarkdown(report)])
    expect(text).not.toMatch(/%|NaN|null|undefined/);
});

test('the CSV of a lone arm has its totals', () => {
  const report = summarize(resultsOf(study({ shell: 1 })));
  const [first] = parse(renderCsv(report), { columns: true }) as Record<string, string>[];
  expect(first).toMatchObject({
    metric: 'total_tokens',
    arm_value: `${report.arms[0].metrics.total_tokens.sum}`,
  });
});

describe('outside text stays text', () => {
  const name = '=1+1 | <b>x</b> [a](b) @me #1 \x1b[2J\x9b\u202e\n# top';
  const attempts = study({ shell: 1, [name]: 1.5 }).map((one) => ({ ...one, task: `-${one.task}${name}` }));
  const report = summarize(resultsOf(attempts.with(0, { ...attempts[0], outcome: 'error', reason: name })));

  test.each(formats)('%s holds no control character and no forged line', (format) => {
    const text = RENDER[format](report);
    for (const character of '\x1b\x9b\u202e') expect(text).not.toContain(character);
    expect(text).not.toMatch(/^# top/m);
  });

  test('JSON keeps the value', () => {
    expect(JSON.parse(renderJson(report)).comparisons[0].arm).toBe(name);
  });

  test('Markdown has no tag, link or mention, and its tables keep their columns', () => {
    const text = renderMarkdown(report);
    expect(text).not.toMatch(/<b>|@me|#1/);
    expect(text.replaceAll(/<summary>.*/g, '')).not.toMatch(/(?<!\\)\[/);
    for (const table of text.split('\n\n').filter((block) => block.startsWith('|'))) {
      expect(new Set(table.split('\n').map((row) => row.split(/(?<!\\)\|/).length)).size).toBe(1);
    }
  });

  test('CSV has no formula, and its negative numbers are numbers', () => {
    const rows = parse(renderCsv(report), { columns: true }) as Record<string, string>[];
    expect(Number(rows[0].reduction_percent)).toBeLessThan(0);
    expect(
      rows.flatMap(Object.values).filter((cell) => /^[=+@-]/.test(cell) && Number.isNaN(Number(cell))),
    ).toEqual([]);
  });
});

describe.each(formats)('drift of %s', (format) => {
  const gates = { agent_ms: { max_overhead_percent: 50 } };
  const render = (change = (_one) => ({})) =>
    RENDER[format](
      summarize(
        resultsOf(
          study().map((one) => ({ ...one, ...change(one) })),
          { gates },
        ),
      ),
    );
  const drift = (saved: string | Buffer, rerun: boolean) =>
    driftOf(Buffer.from(saved), render(), format, rerun);

  test('ignores how the file was saved', () => {
    const windows = `\ufeff${render().replaceAll('\n', '\r\n')}`;
    expect([drift(windows, false), drift(Buffer.from(windows, 'utf16le'), false)]).toEqual([[], []]);
  });

  test('ignores times, memory and fingerprints only where the campaign can be run again', () => {
    const elsewhere = render((one) => ({
      agent_ms: one.agent_ms * 100 + one.sample * 1e5,
      cpu_ms: one.position,
      peak_memory_bytes: one.sample,
      fingerprint: 'cd'.repeat(32),
      host: `host-${one.sample}`,
    }));
    expect(drift(elsewhere, true)).toEqual([]);
    expect(drift(elsewhere, false)).not.toEqual([]);
  });

  test('shows a changed count', () => {
    const lines = drift(
      render((one) => (one.arm === 'mcp' ? { patch_bytes: 7 } : {})),
      true,
    );
    expect(lines.filter((line) => line.includes('patch_bytes')).map((line) => line.split(' ')[0])).toEqual(
      expect.arrayContaining(['saved', 'now']),
    );
  });
});
