/**
 * As root: npx tsx bench/install.ts
 * Installs the committed package from a tarball and from a git URL, as an ordinary user with an empty home, on this
 * Node and on Node 24. Then runs the demo, and compiles and runs the example of docs/library.md.
 */
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { PACKAGE_ROOT } from '../activities/host/home.ts';
import { networkEnv } from '../activities/host/site.ts';
import { commitAll, writeTree } from '../test/support/campaign.ts';
import { round } from './figures.ts';

const folder = mkdtempSync('/tmp/install-');
const AS_NOBODY = ['--reuid=65534', '--regid=65534', '--clear-groups'];
const sh = (line, node = dirname(process.execPath)) =>
  execa('setpriv', [...AS_NOBODY, 'sh', '-ec', line], {
    cwd: folder,
    env: { ...networkEnv(), HOME: folder, PATH: `${node}:/usr/local/bin:/usr/bin:/bin` },
    extendEnv: false,
  });

try {
  await execa`git clone --quiet --no-hardlinks ${PACKAGE_ROOT} ${join(folder, 'source')}`;
  const example = /```ts\n(.*?)```/s.exec(readFileSync(join(PACKAGE_ROOT, 'docs/library.md'), 'utf8'))[1];
  writeTree(folder, { 'example.mts': example, 'corpus/file': '' });
  const sha = commitAll(join(folder, 'corpus'));
  await execa`chown -R 65534:65534 ${folder}`;
  const nodePackage = `node-${process.platform}-${process.arch}`;
  await sh(
    `npm install --prefix lts ${nodePackage}@24; git clone -q source packed; cd packed; npm ci; npm pack --pack-destination ..`,
  );

  const lts = join(folder, 'lts/node_modules', nodePackage, 'bin');
  const sources = { tarball: `${folder}/steelyard-*.tgz`, git: `git+file://${folder}/source` };
  for (const [name, source] of Object.entries(sources)) {
    for (const [label, node] of [
      [process.version, undefined],
      ['v24', lts],
    ]) {
      const place = `${name}-${label}`;
      const inPlace = (line) =>
        sh(`mkdir -p ${place}; cd ${place}; export STEELYARD_HOME=$PWD/home; ${line}`, node);
      await inPlace(`echo {} > package.json; npm install ${source}`);
      const { stdout: size } = await inPlace('du -sm node_modules | cut -f1');
      const demo = await inPlace('npx steelyard demo');
      assert.match(demo.stdout, /^REHEARSAL[^]*4 pairs/);
      const compile =
        '../packed/node_modules/.bin/tsc example.mts --strict --skipLibCheck --module nodenext --target es2022 --types node --typeRoots ../packed/node_modules/@types';
      const { stdout } = await inPlace(
        `cp ../example.mts .; ${compile}; node example.mjs ${folder}/corpus ${sha}`,
      );
      assert(Number(stdout) > 99, stdout);
      console.log(
        `${name} on Node ${label}: ${size} MB installed, demo in ${round(demo.durationMs / 1000)} s`,
      );
    }
  }
} finally {
  rmSync(folder, { recursive: true });
}
