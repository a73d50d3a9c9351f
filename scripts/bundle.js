// The second half of the build: what must be one file, because it loads in a sandbox or a workflow isolate.
import { chmodSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { build } from 'esbuild';

await build({
  entryPoints: { tap: 'activities/mcp/tap.ts', player: 'activities/engines/script/player.ts' },
  outdir: 'dist/sandboxed',
  outExtension: { '.js': '.mjs' },
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  banner: {
    js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);",
  },
  logLevel: 'warning',
});

// A runner starts for every try, and one CommonJS file starts sooner than any number of modules.
await build({
  entryPoints: ['activities/runner/runner.ts'],
  outfile: 'dist/runner.cjs',
  bundle: true,
  packages: 'external',
  format: 'cjs',
  platform: 'node',
  define: { 'import.meta.url': '__filename' },
  supported: { 'dynamic-import': false },
  logLevel: 'warning',
});

const { code } = await bundleWorkflowCode({
  workflowsPath: resolve('dist/workflows/campaign.js'),
  logger: new DefaultLogger('WARN'),
});
writeFileSync('dist/workflows/bundle.js', code);
chmodSync('dist/cli/main.js', 0o755);
