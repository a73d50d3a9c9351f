import { closeSync, openSync, readSync, statSync } from 'node:fs';
import type { Command } from 'commander';
import type { Define } from './command.ts';
import defineCommit from './import-commit.ts';

export interface ImportOptions {
  name?: string;
  allowLarge?: boolean;
}

const GZIP = '1f8b';

// Each is loaded when it is asked for, which keeps start-up short.
const runs = async (file: string, options: ImportOptions): Promise<void> =>
  (await import('./import-runs.ts')).importRuns(file, options.name);
const bundle = async (file: string, options: ImportOptions): Promise<void> =>
  (await import('./import-bundle.ts')).importBundle(file, options);

const define: Define = (command) => {
  const add = (name: string, description: string, isDefault = false): Command =>
    command
      .command(name, { isDefault })
      .description(description)
      .argument('<file>')
      .option('--name <name>', 'store the campaign under this name');
  const large = ['--allow-large', 'unpack a bundle however much it grows'] as const;
  add('runs', 'read runs recorded elsewhere: CSV, or raw-runs JSON').action(runs);
  add('bundle', 'verify and store an evidence bundle')
    .option(...large)
    .action(bundle);
  add('file', 'runs or a bundle, told by the content (the default)', true)
    .option(...large)
    .action((file: string, options: ImportOptions) => (isGzip(file) ? bundle : runs)(file, options));
  defineCommit(command.command('commit'));
};
export default define;

function isGzip(file: string): boolean {
  const start = Buffer.alloc(2);
  try {
    // Peeking at a pipe would use up its bytes.
    if (!statSync(file).isFile()) return false;
    const descriptor = openSync(file, 'r');
    readSync(descriptor, start);
    closeSync(descriptor);
  } catch {
    // Reading it as runs will say what is wrong.
  }
  return start.toString('hex') === GZIP;
}
