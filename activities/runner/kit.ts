/** The read-only part of an arm's treatment: a tap for each server and a shim for each command. */
import { execFileSync } from 'node:child_process';
import { chmodSync, constants, mkdirSync, openSync, readSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { codeOf } from '../../campaign/errors.ts';
import { ARM_ROOT } from '../../campaign/frozen.ts';
import type { LaunchInput } from '../engines/engine.ts';
import { shellQuote } from '../../campaign/text.ts';
import type { TapConfig } from '../mcp/reports.ts';
import type { Folders } from '../sandbox/bubblewrap.ts';
import type { Job } from './job.ts';

export type Places = Folders & { kit: string; programs: string };

export interface Kit {
  mcp: LaunchInput['mcp'];
  /** The arm's, with the shims first on PATH. */
  env: Record<string, string> & { PATH: string };
}

const PIPE = 'reports';
const REFUSED = 64;

export function writeFiles(folder: string, files: Record<string, string>, mode = 0o600): void {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text, { mode });
  }
}

/** `relayUrl` gives the address at which the runner relays an HTTP server. */
export function writeKit(job: Job, folder: string, seen: Places, relayUrl: (server: string) => string): Kit {
  const { arm } = job;
  const place = (text: string): string => text.replaceAll(ARM_ROOT, () => seen.arm ?? '');
  const placeAll = (env: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(env).map(([name, value]) => [name, place(value)]));
  const reports = join(seen.kit, PIPE);
  const env = { ...job.view.env, ...placeAll(arm.env) };

  const mcp: Kit['mcp'] = {};
  for (const [name, server] of Object.entries(arm.mcp)) {
    const config: TapConfig =
      'url' in server
        ? { name, tools: server.tools, reports, url: relayUrl(name) }
        : {
            name,
            tools: server.tools,
            reports,
            command: place(server.command),
            args: server.args.map(place),
            // The CLIs differ in what they pass on. A server gets the same on each, and no shims.
            env: {
              ...env,
              ...placeAll(server.env),
              ...Object.fromEntries(
                server.secrets.map((variable) => [variable, job.serverSecrets[variable]!]),
              ),
            },
          };
    writeFiles(folder, { [`mcp/${name}.json`]: JSON.stringify(config) });
    const args = [join(seen.programs, 'tap.mjs'), join(seen.kit, `mcp/${name}.json`)];
    mcp[name] = { command: process.execPath, args, schemas: server.schemas };
  }

  for (const name of [...arm.commands.log, ...arm.commands.deny]) {
    writeFiles(
      folder,
      { [`bin/${name}`]: shim(name, arm.commands.deny.includes(name), reports, env.PATH) },
      0o700,
    );
  }
  return { mcp, env: { ...env, PATH: [join(seen.kit, 'bin'), env.PATH].join(delimiter) } };
}

function shim(name: string, denied: boolean, reports: string, path: string): string {
  const quoted = shellQuote(name);
  const report = shellQuote(JSON.stringify({ type: 'command', name, denied }));
  const action = denied
    ? `echo ${quoted}': not allowed here' >&2; exit ${REFUSED}`
    : `real=$(PATH=${shellQuote(path)} command -v ${quoted}) || { echo ${quoted}': not found' >&2; exit 127; }\nexec "$real" "$@"`;
  return `#!/bin/sh\nprintf '%s\\n' ${report} >> ${shellQuote(reports)}\n${action}\n`;
}

/** A pipe that the sandbox can add to, and can neither read nor erase. Gives a function that empties it. */
export function openReports(folder: string): () => Buffer {
  const path = join(folder, PIPE);
  execFileSync('mkfifo', [path]);
  const fd = openSync(path, constants.O_RDWR | constants.O_NONBLOCK);
  chmodSync(path, 0o200);
  const buffer = Buffer.alloc(2 ** 16);
  return () => {
    try {
      return buffer.subarray(0, readSync(fd, buffer));
    } catch (error) {
      if (codeOf(error) === 'EAGAIN') return buffer.subarray(0, 0);
      throw error;
    }
  };
}
