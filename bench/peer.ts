/** promptfoo, with the Node and git that it needs, installed into the cache on demand. */
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { CACHE } from '../activities/host/home.ts';

export const PEER_VERSION = '0.126.0';

export async function installPeer(): Promise<{
  folder: string;
  node: string;
  main: string;
  gitFolder: string;
}> {
  const folder = join(CACHE, 'bench', `promptfoo-${PEER_VERSION}`);
  const nodePackage = `node-${process.platform}-${process.arch}`;
  if (!existsSync(join(folder, 'installed'))) {
    console.error(`Installing promptfoo ${PEER_VERSION}, Node 24 and git into ${folder}`);
    mkdirSync(folder, { recursive: true });
    await execa`npm install --prefix ${folder} --ignore-scripts promptfoo@${PEER_VERSION} @openai/codex-sdk ${nodePackage}@24`;
    await execa`micromamba create --yes --prefix ${join(folder, 'git')} --channel conda-forge git`;
    writeFileSync(join(folder, 'installed'), '');
  }
  return {
    folder,
    node: join(folder, 'node_modules', nodePackage, 'bin/node'),
    main: join(folder, 'node_modules/.bin/promptfoo'),
    gitFolder: join(folder, 'git/bin'),
  };
}
