/** Writes down what happens during a try, and knows when the try must end. */
import { existsSync, lstatSync, readFileSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Stop } from '../../campaign/run.ts';
import type { Hooks } from './gateway.ts';
import type { Job } from './job.ts';
import { openReports } from './kit.ts';
import { freeBytes, Journal, type Spool } from './spool.ts';
import { addReports, emptyToolLog } from './tool-log.ts';

export interface Observer {
  hooks: Hooks;
  onStdout(chunk: Buffer): void;
  outputBytes(): number;
  /** Looks for a reason to stop. */
  stop(): Stop | null;
  /** Without looking again: a cancel that comes after the end spoils nothing. */
  stopSoFar(): Stop | null;
  firstEditAtByte(): number | null;
  /** Writes the result last, however long a full disk makes that take. */
  finish(result: unknown): Promise<void>;
}

/** With less than this left, the agent's own writes are failing too. */
const FULL_DISK_BYTES = 2 ** 20;
const LISTING_WAIT_MS = 2000;

export function observe(job: Job, spool: Spool): Observer {
  const [stdout, responses, reports, result] = [
    spool.stdout,
    spool.responses,
    spool.reports,
    spool.result,
  ].map((path) => new Journal(path)) as [Journal, Journal, Journal, Journal];
  const flush = (): boolean => [responses, stdout, reports].map((journal) => journal.flush()).every(Boolean);
  const isDiskFull = (): boolean => !flush() || freeBytes(spool.folder) < FULL_DISK_BYTES;
  const servers = Object.keys(job.arm.mcp);
  const watched = servers.length + job.arm.commands.deny.length + job.arm.commands.log.length > 0;
  const readPipe = watched ? openReports(spool.kit) : null;
  const isEdited = job.trackedFile ? watchEdits(job.workspace, job.trackedFile) : null;
  const log = emptyToolLog();
  let firstEditAtByte: number | null = null;
  let stop: Stop | null = null;

  const readReports = (): void => {
    const lines = readPipe?.();
    if (!lines?.length || reports.bytes > job.limits.output_bytes) return;
    reports.append(lines);
    addReports(log, lines.toString());
    log.calls.length = log.commands.length = 0; // only the worker needs these
  };
  const currentStop = (): Stop | null => {
    readReports();
    const [dead] = log.failures;
    if (dead) stop ??= { cause: 'server', detail: `MCP server ${dead.server}: ${dead.reason}` };
    if (existsSync(spool.cancel)) stop ??= { cause: 'cancelled' };
    if (isDiskFull()) stop ??= { cause: 'full_disk' };
    return stop;
  };

  return {
    hooks: {
      // No request is paid for until the arm has its whole treatment.
      async admit() {
        const missing = (): string | undefined => servers.find((server) => !(server in log.catalogs));
        for (const since = performance.now(); !currentStop() && missing(); await sleep(20)) {
          if (performance.now() - since > LISTING_WAIT_MS) {
            stop = {
              cause: 'server',
              detail: `MCP server ${missing()} had listed no tools when the agent began`,
            };
          }
        }
        return stop === null;
      },
      onResponse(response) {
        responses.append(`${JSON.stringify(response)}\n`);
        responses.sync();
      },
      onStop: (why) => void (stop ??= why),
    },
    onStdout(chunk) {
      if (firstEditAtByte === null && isEdited?.()) firstEditAtByte = stdout.bytes;
      if (stdout.bytes <= job.limits.output_bytes) stdout.append(chunk);
    },
    outputBytes: () => stdout.bytes + reports.bytes + statSync(spool.stderr).size,
    stop: currentStop,
    stopSoFar: () => stop ?? (isDiskFull() ? { cause: 'full_disk' } : null),
    firstEditAtByte: () => firstEditAtByte,
    async finish(value) {
      readReports();
      while (!flush()) await sleep(500);
      result.append(JSON.stringify(value));
      while (!result.flush()) await sleep(500);
    },
  };
}

/** Gives a function that says whether any tracked file has been written, replaced or removed since. */
function watchEdits(workspace: string, trackedFile: string): () => boolean {
  const root = Buffer.from(`${workspace}/`);
  const paths = readFileSync(trackedFile, 'latin1')
    .split('\0')
    .filter(Boolean)
    .map((path) => Buffer.concat([root, Buffer.from(path, 'latin1')]));
  const stamp = (path: Buffer): number | undefined => {
    try {
      return lstatSync(path).ctimeMs;
    } catch {
      return undefined;
    }
  };
  const before = paths.map(stamp);
  return () => paths.some((path, index) => stamp(path) !== before[index]);
}
