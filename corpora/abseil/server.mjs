// The study's subject: runs make, keeps the log, and answers with a digest of it in JSON or TOON.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { encode } from '@toon-format/toon';
import { serve } from '../common/serve.mjs';

const MOST_PROBLEMS = 8;
const PAGE_LINES = 40;
const PROBLEM = /^(.+?): (?:(?:fatal )?error: |(?=undefined reference))(.+)$/;

const format = process.argv[2] === 'toon' ? encode : JSON.stringify;
let log = [];

serve('build', {
  run: {
    description:
      'Runs make to its end. Returns the exit code, each kind of error once with its count, and the last lines.',
    properties: { args: { type: 'array', items: { type: 'string' }, description: 'Arguments for make' } },
    required: ['args'],
    async call({ args }) {
      const make = spawn('sh', ['-c', 'exec make --no-print-directory "$@" 2>&1', 'sh', ...args], {
        stdio: ['ignore', 'pipe', 'ignore'],
      });
      const [chunks, [exit]] = await Promise.all([make.stdout.toArray(), once(make, 'exit')]);
      log = Buffer.concat(chunks).toString().split('\n').filter(Boolean);
      const digest = { exit, lines: log.length, problems: problemsIn(log), last: log.slice(-2) };
      return { text: format(digest), isError: exit !== 0 };
    },
  },
  inspect: {
    description: `Reads up to ${PAGE_LINES} lines of the last run's log.`,
    properties: {
      containing: { type: 'string', description: 'Only lines with this text' },
      from: { type: 'integer', description: 'The first line to look at' },
    },
    call({ containing = '', from = 1 }) {
      const numbered = log.map((text, index) => ({ line: index + 1, text }));
      const found = numbered.filter(({ line, text }) => line >= from && text.includes(containing));
      return { text: format({ found: found.length, lines: found.slice(0, PAGE_LINES) }) };
    },
  },
});

/** Errors at one place that differ only in their numbers are one problem. */
function problemsIn(lines) {
  const problems = new Map();
  for (const [index, text] of lines.entries()) {
    const [, at, message] = PROBLEM.exec(text) ?? [];
    if (!message) continue;
    const key = `${at} ${message.replace(/\d+/g, '')}`;
    if (!problems.has(key)) problems.set(key, { at, message, count: 0, line: index + 1 });
    problems.get(key).count += 1;
  }
  return [...problems.values()].slice(0, MOST_PROBLEMS);
}
