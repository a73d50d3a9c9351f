import { mkdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import envPaths from 'env-paths';

const folders = envPaths('steelyard', { suffix: '' });
const require = createRequire(import.meta.url);

/** Where the package is installed, whether this code runs from source or from `dist/`. */
export const PACKAGE_ROOT: string = dirname(require.resolve('steelyard/package.json'));
export const VERSION: string = (require('steelyard/package.json') as { version: string }).version;

/** Downloaded programs, shared by every home. */
export const CACHE: string = folders.cache;

/** The folder that holds all state, private to the user. */
export function openHome(): string {
  const home = resolve(process.env.STEELYARD_HOME || folders.data);
  mkdirSync(home, { recursive: true, mode: 0o700 });
  return home;
}

export function distPath(...parts: string[]): string {
  return join(PACKAGE_ROOT, 'dist', ...parts);
}
