// Lets `npm start` and `npm test` work in a fresh clone: installs and builds whatever is missing or stale.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
// Standard output is kept for the results of the command that follows.
const npm = (...args) => execFileSync('npm', args, { stdio: ['ignore', 2, 2] });

// `npm ci` builds too, through `prepare`.
if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) npm('ci', '--include=dev');

const sources = JSON.parse(readFileSync('tsconfig.json', 'utf8')).include.flatMap((path) =>
  path.endsWith('.ts') ? path : readdirSync(path, { recursive: true }).map((file) => `${path}/${file}`),
);
// The build writes the workflow bundle last.
const builtAt = changedAt('dist/workflows/bundle.js');
if ([...sources, 'scripts/bundle.js'].some((path) => changedAt(path) > builtAt)) npm('run', 'build');
