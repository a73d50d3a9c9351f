/**
 * `node tap.mjs CONFIG`, in the sandbox. Every engine is given this as its MCP server, so that the tool
 * subset, the catalog receipt and the proof that a server lived are the same for all of them.
 */
import { appendFileSync, readFileSync } from 'node:fs';
import { formatReport, type TapConfig, type TapReport } from './reports.ts';
import { openSession } from './session.ts';
import { readLines, spawnServer, type UpstreamEvents } from './stdio.ts';

/** A client that ends its whole process tree may reach the server a moment before it reaches the tap. */
const SHUTDOWN_RACE_MS = 200;

const config = JSON.parse(readFileSync(process.argv[2]!, 'utf8')) as TapConfig;
let closing = false;
let failed = false;

function report(value: TapReport): void {
  appendFileSync(config.reports, formatReport(value));
}

function fail(reason: string): void {
  if (failed) return;
  failed = true;
  const tail = upstream.stderrTail();
  report({ type: 'failed', server: config.name, reason: tail ? `${reason}\n${tail}` : reason });
}

function close(signal?: NodeJS.Signals): void {
  closing = true;
  upstream.close(signal);
}

function exit(): void {
  process.stdout.write('', () => process.exit(failed ? 1 : 0));
}

const session = openSession(config, {
  toServer: (line) => upstream.send(line),
  toClient: (line) => process.stdout.write(`${line}\n`),
  report,
  fail,
});

const events: UpstreamEvents = {
  onLine: session.fromServer,
  onEnd(reason) {
    if (closing) return void setImmediate(exit);
    setTimeout(() => {
      if (!closing) fail(reason);
      exit();
    }, SHUTDOWN_RACE_MS);
  },
};

const upstream =
  'url' in config
    ? await (await import('./http.ts')).connectServer(config.url, events)
    : spawnServer(config, events);

readLines(process.stdin, session.fromClient);
process.stdin.on('end', () => close());
process.stdout.on('error', () => close());
process.stderr.on('error', () => {});
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP'] as const) process.on(signal, () => close(signal));
