import { createWriteStream, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import { createGzip } from 'node:zlib';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { makeHome } from '../support/home.ts';
import { KEY, rawRuns } from './support.ts';

const author = makeHome();
const reviewer = makeHome();
const at = (name: string) => join(author.folder, name);
const sh = (script: string) => execa('sh', ['-ec', script], { cwd: author.folder });

async function succeed(home: typeof author, ...args: string[]) {
  const result = await home.steelyard(args);
  expect(result.exitCode, result.stderr).toBe(0);
  return result;
}
const json = async (home: typeof author, ...args: string[]) =>
  JSON.parse((await succeed(home, ...args)).stdout);

beforeAll(() => Promise.all([succeed(author, 'up'), succeed(reviewer, 'up', '--no-worker')]));
afterAll(() => Promise.all([author.close(), reviewer.close()]));

describe('runs', () => {
  const CSV = `campaign,engine,task,arm,sample,outcome,input_tokens,output_tokens,cost_usd
one,codex,=1+1,shell,1,solved,900,100,0.25
one,codex,=1+1,mcp,1,solved,400,100,
one,codex,=1+1,mcp,2,failed,700,100,0.5
two,codex,t,mcp,1,pending,,,
`;

  test('several campaigns are stored together or not at all, and export back', async () => {
    writeFileSync(at('runs.csv'), CSV);
    await succeed(author, 'import', 'runs', at('runs.csv'));
    writeFileSync(at('more.csv'), CSV.replaceAll('one,', 'three,'));
    const again = await author.steelyard(['import', at('more.csv')]);
    expect(again).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('already has a campaign named "two"'),
    });
    expect(
      await author.sql('select campaign, kind, state, imported, baseline from campaigns order by 1'),
    ).toEqual([
      { campaign: 'one', kind: 'imported', state: 'finished', imported: true, baseline: 'shell' },
      { campaign: 'two', kind: 'imported', state: 'finished', imported: true, baseline: 'mcp' },
    ]);
    const report = await json(author, 'report', 'one', '--format', 'json');
    expect(report.comparisons[0]).toMatchObject({
      pairs: 1,
      left_out: [{ reason: 'shell missing', count: 1 }],
    });
    expect(report.comparisons[0].metrics.total_tokens.reduction_percent).toBe(50);
    expect(report.spend).toMatchObject({ tries: 3, tokens: 2300, usd: null });

    await succeed(author, 'export', 'runs', 'one', '-o', at('one.csv'));
    expect(readFileSync(at('one.csv'), 'utf8')).toContain(",'=1+1,");
    await succeed(reviewer, 'import', at('one.csv'));
    expect(await json(reviewer, 'report', 'one', '--format', 'json')).toEqual(report);
  });

  test('raw runs aggregate from rounded means, and stay unpaired in every format', async () => {
    writeFileSync(at('raw.json'), JSON.stringify(rawRuns()));
    await succeed(author, 'import', 'runs', at('raw.json'));
    const aggregate = await json(author, 'export', 'aggregate', 'raw');
    expect(aggregate).toMatchObject({
      source: { kind: 'test' },
      // The exact sum is 221.3.
      summary: { toolMeanTokens: 221.4, baselineMeanTokens: 650.6, tokenDelta: 429.2, savingsPercent: 66 },
      measurements: [
        {
          id: 'a',
          query: 'Find a.',
          tool: 'find',
          baseline: 'grep',
          model: 'small',
          tokenDelta: 214.6,
          withMcp: { meanTokens: 110.7, medianTokens: 111, variance: 0.2, meanCacheTokens: 13.3 },
          withoutMcp: { meanTokens: 325.3, medianTokens: 325, variance: 132.7 },
        },
        { id: 'b' },
      ],
    });
    await succeed(author, 'export', 'runs', 'raw', '-o', at('raw.csv'));
    await succeed(author, 'export', 'raw', '-o', at('raw.tgz'));
    await succeed(reviewer, 'import', at('raw.csv'), '--name', 'raw-csv');
    await succeed(reviewer, 'import', at('raw.tgz'));
    expect(await json(reviewer, 'export', 'aggregate', 'raw')).toEqual(aggregate);
    expect(await reviewer.sql(`select from pairs where campaign like 'raw%'`)).toEqual([]);
  });
});

describe('a bundle', () => {
  const SECRET = 'n0t-for-the-publ1c';
  let replaced: string;

  beforeAll(async () => {
    mkdirSync(at('study/overlay'), { recursive: true });
    writeFileSync(at('study/overlay/.env'), `KEY=${KEY}\n`);
    const repo = fileURLToPath(new URL('../../corpora/common/blank.bundle', import.meta.url));
    const shell = `pwd; cat .env; echo "$DB_PASSWORD" | tee out.txt; echo 'auth = \`Bearer \${token}\`' > a.js`;
    const campaign = {
      name: 'study',
      corpus: { repo, sha: '4cfcc1c821b822aa82e411c0465089227a5129c1' },
      engines: { offline: { kind: 'script' } },
      samples: 2,
      sandbox: 'none',
      arms: { plain: {}, keyed: { env: { DB_PASSWORD: SECRET } } },
      tasks: {
        edit: {
          prompt: 'Edit.',
          overlay: './overlay',
          verify: { run: 'pwd; test -f a.js' },
          script: { default: [{ shell }] },
        },
      },
    };
    writeFileSync(at('study/campaign.json'), JSON.stringify(campaign));
    await succeed(author, 'run', at('study/campaign.json'));
    replaced = (await succeed(author, 'export', 'study', '-o', at('study.tgz'))).stderr;
    await sh('tar xzf study.tgz');
  });

  test('passes sha256sum, and has no local paths or secrets', async () => {
    await sh('cd evidence; sha256sum -c SHA256SUMS');
    const files = readdirSync(at('evidence'), { recursive: true, encoding: 'utf8' }).map((name) =>
      at(`evidence/${name}`),
    );
    const all = files
      .flatMap((file) => (statSync(file).isFile() ? readFileSync(file, 'utf8') : []))
      .join('\n');
    const hostId = readFileSync(join(author.path, 'host-id'), 'utf8').trim();
    for (const leak of [author.folder, process.cwd(), SECRET, KEY, hostId]) expect(all).not.toContain(leak);
    for (const kept of ['<steelyard-home>/slots/', '+auth = `Bearer ${token}`', '+[REDACTED]'])
      expect(all).toContain(kept);
    for (const what of ['local paths', 'API keys', 'secrets from the campaign file'])
      expect(replaced).toContain(what);
  });

  test('gives the same reports and the same bytes in another ledger, and never runs there', async () => {
    await succeed(reviewer, 'import', at('study.tgz'));
    for (const format of ['text', 'csv', 'md', 'json']) {
      const [ours, theirs] = await Promise.all(
        [author, reviewer].map((home) => succeed(home, 'report', 'study', '--format', format)),
      );
      expect(theirs!.stdout).toBe(ours!.stdout);
    }
    await succeed(reviewer, 'report', 'study', '--check', at('evidence/report.md'));
    const shown = await succeed(reviewer, 'show', 'study', '--arm', 'keyed', '--sample', '1');
    for (const part of ['Edit.', '+[REDACTED]', 'Verifier log']) expect(shown.stdout).toContain(part);
    await succeed(reviewer, 'export', 'bundle', 'study', '-o', at('again.tgz'));
    expect(readFileSync(at('again.tgz')).equals(readFileSync(at('study.tgz')))).toBe(true);
    const resumed = await reviewer.steelyard(['resume', 'study']);
    expect(resumed).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('was imported') });
  });

  const RESIGN = '; find * -type f ! -name SHA256SUMS | xargs sha256sum > SHA256SUMS';
  const repack = (change: string) =>
    sh(
      `rm -rf copy; mkdir copy; cp -r evidence copy; (cd copy/evidence; ${change}); tar czf copy.tgz -C copy evidence`,
    );
  const importCopy = () => reviewer.steelyard(['import', 'bundle', at('copy.tgz'), '--name', 'copy']);

  test.each([
    ['sed -i s/solved/failed/ attempts/*', "attempts/000001.jsonl doesn't match its checksum"],
    ['rm report.md', 'it lacks report.md'],
    ['ln -s report.md link', 'is not a plain file'],
    [`sed -i 's/"format": 1/"format": 2/' campaign.json`, 'got format 2. Upgrade Steelyard.'],
    [`for file in inputs/*; do echo >> $file; done${RESIGN}`, 'is not named by its checksum'],
    [`sed -i 's/"sample":2/"sample":1/' attempts/*${RESIGN}`, 'duplicate key'],
    [`sed -i 's/"engines": \\[/"motors": [/' campaign.json${RESIGN}`, 'no report can be made of it'],
  ])('is refused after %s', async (change, message) => {
    await repack(change);
    expect(await importCopy()).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(message) });
  });

  test('is refused when truncated or when it is a bomb', async () => {
    writeFileSync(at('copy.tgz'), readFileSync(at('study.tgz')).subarray(0, -4));
    expect(await importCopy()).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('not a whole tar.gz'),
    });
    await pipeline([Buffer.alloc(2 ** 24)], createGzip(), createWriteStream(at('zeros.gz')));
    writeFileSync(at('copy.tgz'), Buffer.concat(Array(64).fill(readFileSync(at('zeros.gz')))));
    expect(await importCopy()).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('archive bomb'),
    });
  });

  test('of a rehearsal stays one under another name, and the refused ones left nothing', async () => {
    await repack(`sed -i 's/"kind": "scripted"/"kind": "rehearsal"/' campaign.json${RESIGN}`);
    await importCopy();
    expect(
      await reviewer.sql(`select name, rehearsal, imported from campaigns where name like 'copy%'`),
    ).toEqual([{ name: 'copy.rehearsal', rehearsal: true, imported: true }]);
  });
});
