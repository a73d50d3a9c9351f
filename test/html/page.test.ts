import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Browser, BrowserContextOptions } from 'playwright-core';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { onPath } from '../../activities/host/programs.ts';
import type { Results } from '../../analysis/results.ts';
import { UNKNOWN_USAGE } from '../../campaign/usage.ts';
import { openLedger, type Ledger } from '../../db/ledger.ts';
import { withServices } from '../../worker/services.ts';
import { generated, random, resultsOf, runs } from '../analysis/results.ts';
import { store } from '../report/store.ts';
import { makeHome } from '../support/home.ts';
import { launch } from './browser.ts';
import { attach, command, PATCH, record, reportOn, study } from './campaigns.ts';

vi.setConfig({ testTimeout: 120_000, hookTimeout: 300_000 });

const home = makeHome();
const NARROW = { viewport: { width: 360, height: 700 } };
let ledger: Ledger;
let browser: Browser;

beforeAll(async () => {
  vi.stubEnv('STEELYARD_HOME', home.path);
  vi.stubEnv('DATABASE_URL', undefined);
  ledger = await openLedger(await withServices(['postgres'], async (all) => all.databaseUrl, { keep: true }));
  if (onPath('chromium')) browser = await launch();
  await record(ledger, study('study'));
});

beforeEach(({ skip }) => skip(!browser, 'chromium is not on PATH'));

afterEach(async () => {
  for (const context of browser?.contexts() ?? []) await context.close();
});

afterAll(async () => {
  await browser?.close();
  await ledger?.end();
  await home.close();
});

/** Every page must load with no complaint, ask for nothing, and fit its window. */
async function open(name: string, options: BrowserContextOptions = {}) {
  const made = await reportOn(ledger, name);
  const url = pathToFileURL(join(home.folder, 'report.html'));
  writeFileSync(url, made.html);
  const page = await browser.newPage({ offline: true, ...options });
  const [requests, complaints]: string[][] = [[], []];
  page.on('request', (request) => requests.push(request.url()));
  page.on('console', (message) => complaints.push(message.text()));
  await page.goto(url.href);
  expect({ requests, complaints }).toEqual({ requests: [url.href], complaints: [] });
  expect(await page.evaluate('document.documentElement.scrollWidth - innerWidth')).toBeLessThanOrEqual(0);
  expect(made.html).not.toMatch(/NaN|Infinity|undefined|\[object/);
  const texts = (selector: string) => page.locator(selector).allTextContents();
  expect(await texts('.verdict')).toEqual([made.report.verdict]);
  return { ...made, page, texts };
}

test('the verdict, a failed gate and what was left out come before the plots, and the pins last', async () => {
  const { texts } = await open('study');
  expect(await texts('h2')).toEqual([
    'Gates: 1 of 1 failed',
    'Left out',
    'Results',
    'Tokens',
    'Attempts',
    'Transcripts',
    'Tables',
    'Pins',
  ]);
  expect((await texts('.caveat'))[1]).toContain('the server did not start');
  expect((await texts('.pins'))[0]).toContain('ab'.repeat(32));
  expect(await texts('.warning')).toEqual([]);
});

test('marks stand where the axis says', async () => {
  const attempts = [
    ...runs('shell', { a: [400, 400], b: [200, 200] }),
    ...runs('mcp', { a: [200, 200], b: [300, 300] }),
  ];
  await store(ledger, resultsOf(attempts, {}, { name: 'exact' }));
  const { page } = await open('exact');
  const middle = async (figure: number, selector: string) => {
    const box = await page.locator('figure').nth(figure).locator(selector).first().boundingBox();
    return box!.x + box!.width / 2;
  };
  const row = (name: string) => `.row:has(.label:text-is("${name}"))`;
  for (const [figure, mark, tick] of [
    [0, `${row('a')} circle`, '50%'],
    [0, `${row('b')} circle`, '-50%'],
    [1, `${row('a')} .baseline`, '400'],
    [1, `${row('b')} .arm`, '300'],
  ] as const) {
    expect(
      Math.abs((await middle(figure, mark)) - (await middle(figure, `text:text-is("${tick}")`))),
    ).toBeLessThan(2);
  }
});

test('the parts of a bar are means, and unknown caching is not drawn as fresh input', async () => {
  const known = { cached_input_tokens: 600, cache_write_tokens: 100, output_tokens: 50 };
  const attempts = [
    ...runs('shell', { a: [1000, 2000] }, () => known),
    ...runs('mcp', { a: [900, 900] }, () => ({ output_tokens: 10 })),
  ];
  await store(ledger, resultsOf(attempts, {}, { name: 'parts' }));
  expect(await (await open('parts')).texts('.below')).toEqual([
    '600 cached input · 100 input written to cache · 800 fresh input · 50 output',
    '900 input, caching unknown · 10 output',
  ]);
});

test('context growth counts only the complete responses of the main model in scored tries', async () => {
  const attempts = runs('shell', { a: [60, 600] }, (_, sample) => ({
    model: 'big',
    responses: 3,
    outcome: sample === 1 ? 'solved' : 'error',
  }));
  await record(ledger, resultsOf(attempts, {}, { name: 'growth' }));
  await ledger.query(
    `insert into ledger.responses (try_id, number, state, model, input_tokens)
     select try_id, n, state, model, 7 from ledger.try_keys, (values (4, 'cut', 'big'), (5, 'complete', 'small')) v (n, state, model)
     where campaign = 'growth'`,
  );
  const { evidence, texts } = await open('growth');
  expect(evidence.growths).toEqual([
    { engine: 'codex', arm: 'shell', input_tokens: [[10, 20, 30]], cut: null },
  ]);
  expect(await texts('.panel small')).toEqual(['From 10 to 30 tokens in 3 responses']);
});

test('a keyboard chooses a pair from the matrix or the list, and opens a step', async () => {
  const { page, texts } = await open('study');
  expect(await texts('.pair:visible h3')).toHaveLength(1);
  await page.getByRole('link', { name: 'Attempts', exact: true }).press('Enter');
  for (const key of ['Tab', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
  expect(await texts('.pair:visible h3')).toEqual(['task-1, sample 2']);
  for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
  expect(await texts('.pair:visible .steps details[open] pre')).toEqual(['ok']);

  await page.getByRole('link', { name: 'task-4, sample 5' }).press('Enter');
  expect(await texts('.pair:visible h4')).toEqual(['shell ✓ solved', 'mcp ✕ failed']);
  expect(await texts('.pair:visible .patch')).toEqual([PATCH, PATCH]);
  expect(await texts('.pair:visible ins')).toEqual(['+new\n', '+new\n']);
  const [left, right] = await Promise.all(
    (await page.locator('.pair:visible .patch').all()).map((one) => one.boundingBox()),
  );
  expect(right!.y).toBe(left!.y);
  expect(right!.x).toBeGreaterThan(left!.x + left!.width);
});

test.each(['light', 'dark'] as const)('all text has a contrast of 4.5 in %s', async (colorScheme) => {
  const { page } = await open('study', { colorScheme, ...NARROW });
  const { paper, least } = await page.evaluate(() => {
    const light = (colour: string) => {
      const [r, g, b] = colour.match(/\d+/g)!.map((part) => ((Number(part) / 255 + 0.055) / 1.055) ** 2.4);
      return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const behind = (element: Element): number => {
      const colour = getComputedStyle(element).backgroundColor;
      return colour.startsWith('rgba') ? behind(element.parentElement!) : light(colour);
    };
    const ratios = [...document.body.querySelectorAll('*')].map(
      (one) => light(getComputedStyle(one).color) / behind(one),
    );
    return {
      paper: behind(document.body),
      least: Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio))),
    };
  });
  expect(paper > 0.5).toBe(colorScheme === 'light');
  expect(least).toBeGreaterThan(4.5);
});

test("an agent's text, and an imported name, stay text", async () => {
  const text = `</pre></title><u id='x' class="y">&amp;</u><!--`;
  const attempts = ['shell', text].flatMap((arm) =>
    runs(arm, { [text]: [5, 6] }, () => ({ engine: text, reason: text, model: text, responses: 2 })),
  );
  await record(
    ledger,
    resultsOf(
      attempts,
      { tasks: [{ name: text, prompt: text, corpus: { repo: text, sha: text } }] },
      { name: text },
    ),
    [
      { kind: 'message', text: `${text}\0\x1b[2J\u202e` },
      command(text, text),
      { kind: 'mcp', server: text, tool: text, args: { text }, ok: null, output: text, output_bytes: 1 },
    ],
  );
  await attach(ledger, text, { patch: `+${text}`, 'verifier.log': text });
  const { page, texts } = await open(text, NARROW);
  expect(await page.locator('u, #x, .y, script').count()).toBe(0);
  expect(await page.title()).toBe(`${text}: Steelyard report`);
  expect((await texts('.said'))[0]).toBe(`${text}\\u0000\\u001b[2J\\u202e`);
  expect((await texts('.whole'))[0]).toContain(
    `--task '</pre></title><u id='\\''x'\\'' class="y">&amp;</u><!--' --arm shell`,
  );
});

test('the same rows in another order give the same bytes', async () => {
  const first = (await reportOn(ledger, 'study')).html;
  const again = study('again');
  await record(ledger, { ...again, attempts: again.attempts.toReversed() });
  const second = (await reportOn(ledger, 'again')).html;
  expect(second.replace(/(?<=>|of |show )again\b(?! every)/g, 'study')).toBe(first);
});

test('the pairs follow the chosen baseline, and logs the latest grading', async () => {
  await record(ledger, study('three', 2, 2, { shell: 1, mcp: 0.7, lsp: 0.5 }));
  await attach(ledger, 'three', { 'verifier.log': 'first' }, 1);
  await attach(ledger, 'three', { 'verifier.log': 'second' }, 2);
  await ledger.query(
    `insert into ledger.verdicts (try_id, grading, outcome)
     select try_id, grading, 'solved' from ledger.try_keys, generate_series(1, 2) grading where campaign = 'three'`,
  );
  const { evidence } = await reportOn(ledger, 'three', { baseline: 'lsp', arm: 'mcp' });
  expect(
    evidence.pairs.map(({ sides }) => sides.map((side) => `${side.arm} ${side.verifier_log?.head}`)),
  ).toEqual(Array(4).fill(['lsp second', 'mcp second']));
});

describe('what is cut is marked in place', () => {
  test('in a long transcript and patch', async () => {
    const results = resultsOf(
      [...runs('shell', { a: [5] }), ...runs('mcp', { a: [4] })],
      {},
      { name: 'long' },
    );
    await record(
      ledger,
      results,
      Array.from({ length: 200 }, (_, i) => command(`step ${i + 1}`, `start${'x'.repeat(9992)}end`)),
    );
    await attach(ledger, 'long', { patch: '+\n'.repeat(100_000) });
    const { texts, html } = await open('long');
    const side = '.side:first-child';
    expect(await texts(`${side} .omitted`)).toEqual(['120 steps cut here.']);
    expect((await texts(`${side} .call`)).at(-1)).toBe('step 200');
    expect((await texts(`${side} .steps details pre`))[0]).toMatch(
      /^startx{2995}4,000 bytes cut herex{2997}end$/,
    );
    expect(await texts(`${side} .patch .gap`)).toEqual(['134,464 bytes cut here']);
    expect(await texts(`${side} .whole code`)).toEqual([
      'steelyard show long --engine codex --task a --arm shell --sample 1 --full',
    ]);
    expect(html.length).toBeLessThan(2e6);
  });

  test('in a large campaign, which keeps its rare failure in view', async () => {
    await record(ledger, study('large', 300, 5, { shell: 1, a: 0.9, b: 0.8, c: 0.7, d: 1.2 }));
    await ledger.query(
      `update ledger.artifacts set bytes = $1 where name = 'events' and try_id in
         (select try_id from ledger.try_keys where (campaign, task, arm, sample) = ('large', 'task-1', 'a', 1))`,
      [Buffer.from(JSON.stringify(Array(30).fill(command('cat', 'x'.repeat(100_000)))))],
    );
    const { texts, html, evidence } = await open('large', NARROW);
    const notes = (await texts('.omitted')).join('\n').replace(/\s+/g, ' ');
    for (const cut of [
      '24 of 300 tasks are drawn',
      'first 200 attempts',
      '200 of 300 tasks are here',
      '60 of 6,000 are in this page',
      'steelyard show large --engine E --task T --arm A --sample N',
      'The rest of this transcript is too long',
      'rows are here',
    ]) {
      expect(notes).toContain(cut);
    }
    expect(evidence.pairs.flatMap(({ sides }) => sides.map((side) => side.outcome))).toContain('failed');
    expect(await texts('.matrix a.failed')).toHaveLength(1);
    expect(html.length).toBeLessThan(4e6);
  });
});

describe('other kinds of campaign', () => {
  const base = generated(random(2), { tasks: 2, samples: 3, ratios: { shell: 1, mcp: 0.6 } });
  const each = (fields: object) => base.map((one) => ({ ...one, ...fields }));
  const scripted = base.map((one) => ({
    ...one,
    ...UNKNOWN_USAGE,
    cost_usd: null,
    context_tokens: one.input_tokens,
  }));
  const ALL = 'Results Tokens Attempts Tables Pins';
  const cases: [string, Results, string, string | null][] = [
    ['rehearsal', resultsOf(base, {}, { kind: 'rehearsal' }), ALL, 'REHEARSAL'],
    [
      'scripted',
      resultsOf(scripted, { engines: [{ name: 'codex', kind: 'script' }] }, { kind: 'scripted' }),
      ALL,
      'ESTIMATE',
    ],
    ['unpaired', resultsOf(base, {}, { kind: 'imported', frozen: null, paired: false }), ALL, 'IMPORTED'],
    ['one-arm', resultsOf(base.filter((one) => one.arm === 'shell')), 'Tokens Attempts Tables Pins', null],
    [
      'all-error',
      resultsOf(each({ outcome: 'error', reason: 'x'.repeat(5000) })),
      'Attempts Tables Pins',
      null,
    ],
    ['no-usage', resultsOf(each(UNKNOWN_USAGE)), 'Attempts Tables Pins', null],
    [
      'zero-usage',
      resultsOf(each({ input_tokens: 0, cached_input_tokens: 0, output_tokens: 0 })),
      'Tokens Attempts Tables Pins',
      null,
    ],
    ['empty', { ...resultsOf(base), attempts: [] }, 'Tables Pins', null],
  ];
  test.each(cases)('%s', async (name, results, chapters, warning) => {
    await store(ledger, { ...results, campaign: { ...results.campaign, name } });
    const { page, texts } = await open(name, NARROW);
    expect((await texts('nav a')).join(' ')).toBe(chapters);
    expect((await texts('.warning')).map((text) => text.split(':')[0])).toEqual(warning ? [warning] : []);
    expect(await page.locator('.link').count()).toBe(['rehearsal', 'scripted'].includes(name) ? 6 : 0);
  });
});
