#!/usr/bin/env node
import { createRequire } from 'node:module';
import type * as Commander from 'commander';
import { messageOf } from '../campaign/errors.ts';
import { EXIT, say, type Define } from './command.ts';

// Importing CommonJS makes Node load a lexer first, and `--help` has no other need of it.
const require = createRequire(import.meta.url);
const { Command, CommanderError } = require('commander') as typeof Commander;
const { version } = require('steelyard/package.json') as { version: string };

const COMMANDS: Record<string, string> = {
  demo: 'rehearse the shipped campaign, for nothing',
  init: 'scaffold a campaign for a repository and an MCP server',
  doctor: 'say what this host lacks and how to get it',
  check: 'prove the tasks and arms sound, for nothing',
  plan: 'print the matrix, the order and the most it can cost',
  run: 'start a campaign, follow it and print the report',
  status: 'print the progress of a campaign, or of all',
  wait: 'follow a campaign until it stops',
  pause: 'start no more attempts, and let the running ones finish',
  resume: 'run the attempts that are still unscored',
  cancel: 'stop the running attempts now, keeping their usage',
  set: "change a campaign's budget or concurrency",
  regrade: 'run corrected checks on the stored patches, for nothing',
  report: 'print the results',
  show: "print one attempt's evidence",
  sql: 'query the ledger, read-only',
  import: 'read runs, an evidence bundle, or a task from a commit',
  export: 'write an evidence bundle or aggregate figures',
  schema: 'print the JSON Schema of the campaign file or the report',
  up: 'start the local services and leave them running',
  down: 'stop the local services',
  worker: 'run a worker in the foreground',
  env: 'print export lines for psql and the Temporal CLI',
  clean: 'free cached corpora, workspaces and programs',
  delete: 'remove a campaign from the ledger',
};

const program = new Command('steelyard')
  .description(
    'Find out whether an MCP server, skill or setting makes a coding agent cheaper without making it worse.',
  )
  .version(version)
  .exitOverride();

// Node 20 has no `navigator`, and without one `pg` loads all of `fetch` to tell where it runs: 25 ms.
(globalThis as { navigator?: object }).navigator ??= { userAgent: 'Node.js' };

// A reader such as `head` may close the pipe early.
process.stdout.on('error', () => process.exit());

try {
  const [first, second] = process.argv.slice(2);
  for (const [name, summary] of Object.entries(COMMANDS)) {
    const command = program.command(name).description(summary);
    // Only the command that was asked for is loaded, which keeps start-up short.
    if (name === (first === 'help' ? second : first)) {
      const file = new URL(import.meta.url.replace(/main(?=\.\w+$)/, name));
      ((await import(file.href)) as { default: Define }).default(command);
    }
  }
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.badInput;
  } else {
    const expected = error instanceof Error && ['InputError', 'SetupError'].includes(error.name);
    say(`steelyard: ${expected || !(error instanceof Error) ? messageOf(error) : error.stack}`);
    process.exitCode = EXIT.badInput;
  }
}
