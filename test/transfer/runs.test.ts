import { mkdtempSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { tenths } from '../../report/runs/aggregate.ts';
import { guard, unguard } from '../../report/runs/formulas.ts';
import { readingsOf } from '../../report/runs/numbers.ts';
import { readRuns } from '../../report/runs/read.ts';
import { rawRuns } from './support.ts';

const folder = mkdtempSync(join(tmpdir(), 'sy-'));
afterAll(() => rmSync(folder, { recursive: true }));
const file = join(folder, 'runs.csv');
const seeded = { seed: 6, numRuns: 500 };

async function read(content: string | Buffer) {
  writeFileSync(file, content);
  return (await readRuns(file)).campaigns;
}

const KEYS = 'campaign,engine,task,arm,sample,outcome';
const CLEAN = `${KEYS},input_tokens,cached_input_tokens,output_tokens,cost_usd
trim,codex,café,shell,1,solved,1200000,1000,345,1.234
trim,codex,café,mcp,1,failed,54321,,0,0.5
`;
const withSemicolons = CLEAN.replaceAll(',', ';');
const row = (columns: string, cells: string) => `${KEYS},${columns}\nc,e,t,a,1,solved,${cells}\n`;

describe('CSV', () => {
  test('no input and no output is unknown usage', async () => {
    const [{ runs }] = await read(row('input_tokens,output_tokens,cost_usd', '0,0,0'));
    expect(Object.keys(runs[0]).filter((key) => /tokens|usd/.test(key))).toEqual([]);
  });

  test('an empty cell is unknown, and the first arm is the baseline', async () => {
    const [campaign] = await read(CLEAN);
    expect(campaign).toMatchObject({ name: 'trim', baseline: 'shell', paired: true });
    expect(campaign!.runs[1]).toEqual({
      engine: 'codex',
      task: 'café',
      arm: 'mcp',
      sample: 1,
      outcome: 'failed',
      input_tokens: 54321,
      output_tokens: 0,
      cost_usd: 0.5,
    });
  });

  test.each(
    Object.entries({
      'a BOM and CRLF': `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`,
      'UTF-16 and tabs': Buffer.from(`\uFEFF${CLEAN.replaceAll(',', '\t')}`, 'utf16le'),
      'a sep= line': `sep=;\n${withSemicolons}`,
      'titles and empty rows': `"Runs, 5"" disk",,\n\n${CLEAN.replaceAll('\n', '\n,,,,,,,,,\n\n')}`,
      'a header in words': CLEAN.replace('input_tokens', ' Input Tokens ').replace('cost_usd', 'Cost (USD)'),
      'thousands and dollars': CLEAN.replace('1200000,1000', '"1,200,000","1,000"').replace('0.5', '$0.50'),
      'decimal commas': withSemicolons.replaceAll('.', ',').replace('1200000;1000', '1.200.000;1.000'),
      exponents: CLEAN.replace('1200000', '1.2E+06').replace('54321', '54321.0'),
      'decomposed accents': CLEAN.normalize('NFD'),
      'a repeated header': CLEAN + CLEAN.split('\n')[0],
    }),
  )('with %s reads as a clean file does', async (_name, saved) => {
    expect(await read(saved)).toEqual(await read(CLEAN));
  });

  test('a part that the derived columns determine is filled in', async () => {
    const [campaign] = await read(row('uncached_input_tokens,output_tokens,total_tokens', '60,5,105'));
    expect(campaign!.runs[0]).toMatchObject({ input_tokens: 100, cached_input_tokens: 40, output_tokens: 5 });
  });

  const usage = 'input_tokens,output_tokens';
  test.each([
    [
      row(usage, '-1,5'),
      ':2, column input_tokens: expected a whole number from 0 to 1,000,000,000, got "-1"',
    ],
    [row(usage, '10.5,5'), 'column input_tokens: expected a whole number'],
    [row(usage, '1,234,5'), ':2: expected 8 cells as in the header, got 9'],
    [row(usage, '10'), ':2: expected 8 cells as in the header, got 7'],
    [row(`${usage},cached_input_tokens`, '10,5,11'), 'expected at most input_tokens (10), got "11"'],
    [row(`${usage},cached_input_tokens,cache_write_tokens`, '10,5,8,3'), 'at most the uncached input (2)'],
    [row(`${usage},reasoning_tokens`, '10,5,6'), 'at most output_tokens (5)'],
    [row(`${usage},total_tokens`, '10,5,16'), 'column total_tokens: expected 10 + 5 = 15, got "16"'],
    [row(`${usage},total_tokens`, ',,16'), 'column total_tokens: expected its parts beside it'],
    [row(`${usage},cached_input_tokens,uncached_input_tokens`, '10,5,4,7'), 'expected 10 - 4 = 6'],
    [row('total_tokens', '16'), 'expected the columns input_tokens and output_tokens, got only total_tokens'],
    [row(`${usage},cached_input_token`, '10,5,1'), 'expected the column cached_input_tokens'],
    [row(`${usage},cost_usd`, '10,5,1.234').replaceAll(',', ';'), 'It may be 1.234 or 1234'],
    [CLEAN.replace('54321', '54.321'), ':3, column input_tokens: expected a whole number where "." is the'],
    [
      `Title\n${CLEAN}\n${CLEAN.split('\n')[1]}`,
      ':6: expected one row for each attempt, got a duplicate of line 3',
    ],
    [CLEAN.replace('mcp,1', 'Shell,2'), 'expected "shell" as on line 2, got "Shell"'],
    [CLEAN.replace('failed', 'passed'), 'column outcome: expected one of solved'],
    [CLEAN.replace('mcp,1', 'mcp,0'), 'Count from 1.'],
    [CLEAN.replace('mcp', '"mcp'), 'Close the quote'],
    [Buffer.from(CLEAN, 'latin1'), ':2: expected UTF-8 text'],
    ['PK\x03\x04', 'got a workbook'],
  ])('refusal %# names its cause', async (content, message) => {
    await expect(read(content)).rejects.toThrow(message);
  });

  test('a file past a limit is refused', async () => {
    await expect(read(`${KEYS}\n${'x\n'.repeat(1_000_001)}`)).rejects.toThrow('at most 1,000,000 rows');
    truncateSync(file, 2 ** 28 + 1);
    await expect(readRuns(file)).rejects.toThrow('at most 256 MiB');
  });

  test('a number reads back from every locale', () => {
    const locales = fc.constantFrom('en-US', 'de-DE', 'fr-FR', 'de-CH', 'en-IN');
    const property = fc.property(fc.nat(), locales, (thousandths, locale) => {
      const mark = (0.5).toLocaleString(locale)[1] as '.' | ',';
      expect(readingsOf((thousandths / 1000).toLocaleString(locale), false)[mark]).toBe(thousandths / 1000);
    });
    fc.assert(property, seeded);
  });

  test('guarded text starts no formula, and reads back', () => {
    const property = fc.property(fc.string({ unit: fc.constantFrom(..."'=+-@; a") }), (text) => {
      expect(guard(text)).not.toMatch(/(^|;)\s*[=+\-@]/);
      expect(unguard(guard(text))).toBe(text);
    });
    fc.assert(property, seeded);
  });
});

describe('raw runs', () => {
  const edited = (from: string, to: string) => JSON.stringify(rawRuns()).replace(from, to);

  test('are unpaired and unassessed, and an absent cache count is 0', async () => {
    const [campaign] = await read(JSON.stringify(rawRuns()));
    expect(campaign).toMatchObject({ name: 'runs', baseline: 'without-mcp', paired: false });
    expect(campaign!.runs[1]).toMatchObject({ outcome: 'unassessed', cached_input_tokens: 0 });
  });

  test.each([
    [edited('"schemaVersion":1', '"schemaVersion":2'), 'schemaVersion: expected 1'],
    [edited('"run":2', '"run":1'), 'measurements[0].runs[1]: expected each run once'],
    [edited('"cacheTokens":40', '"cacheTokens":400'), 'expected at most inputTokens (100), got 400'],
    [edited('cacheTokens', 'cachedTokens'), 'got ["cachedTokens"]'],
    [
      edited('"inputTokens":100', '"inputTokens":-1'),
      'measurements[0].runs[0].inputTokens: expected a whole',
    ],
    [edited('"with-mcp"', '"without-mcp"'), 'expected 3 or more with-mcp runs, got 2'],
  ])('refusal %# names its cause', async (content, message) => {
    await expect(read(content)).rejects.toThrow(message);
  });

  test('rounding takes a decimal half away from zero', () => {
    const property = fc.property(fc.nat(), (whole) => {
      const half = Number(`${whole}5e-2`);
      expect([tenths(half), tenths(-half)]).toEqual([(whole + 1) / 10, -(whole + 1) / 10]);
    });
    fc.assert(property, seeded);
    expect(tenths(-0.04)).toBe(0);
  });
});
