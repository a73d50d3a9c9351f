/** One sandbox, held open around one command. With `sandbox: none`, the same on the bare host. */
import { spawn, type ChildProcess, type StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import type { Server } from 'node:net';
import type { Duplex, Readable } from 'node:stream';
import { SetupError } from '../../campaign/errors.ts';
import { shellQuote } from '../../campaign/text.ts';
import { bubblewrapArgs, seenFrom, type Folders, type View } from './bubblewrap.ts';
import * as family from './family.ts';

export interface BoxOptions {
  id: string;
  view: View;
  folders: Folders;
  argv: string[];
  env: Record<string, string>;
  /** Files, because `/dev/stdin` and `/dev/stderr` can't be opened on Node's sockets. */
  stdinFile: string;
  logFile: string;
  /** Without it, standard output joins the log. */
  onStdout?: (chunk: Buffer) => void;
  cpus?: string;
  /** A loopback port to listen on inside, which is the only way out of a closed network. */
  port?: number;
}

export interface Box {
  listener: Server | undefined;
  /** Starts the command. Resolves with its exit code, or null if the box was closed first. */
  run(): Promise<number | null>;
  /** The /proc folders of everything inside, the box's own shell included. */
  processes(): string[];
  /** To everything but the box's own shell. */
  signal(name: NodeJS.Signals): void;
  /** Kills everything inside, and resolves with the number of survivors. */
  close(): Promise<number>;
}

// The command waits for `go`: a parent killed in bubblewrap's first milliseconds would leave it running.
// The shell outlives the command, so that its CPU time can still be read.
const HOLD = 'echo ready >&3; read -r go <&3 || exit; "$@" 3>&-; echo $? >&3; read -r end <&3';

export async function openBox(options: BoxOptions): Promise<Box> {
  const { id, view, folders, port } = options;
  const sandboxed = view.kind === 'bubblewrap';
  const seen = seenFrom(view, folders);
  const script = port === undefined ? HOLD : `${passListener(port)}; ${HOLD}`;
  const shell = [
    '/bin/sh',
    '-c',
    script,
    'sh',
    ...(options.cpus ? ['taskset', '-c', options.cpus] : []),
    ...options.argv,
  ];
  const [file, ...args] = sandboxed
    ? [view.program, '--info-fd', '4', ...bubblewrapArgs(view, folders), ...shell]
    : shell;

  const stdin = openSync(options.stdinFile, 'r');
  const log = openSync(options.logFile, 'a');
  const stdio: StdioOptions = [
    stdin,
    options.onStdout ? 'pipe' : log,
    log,
    'pipe',
    sandboxed ? 'pipe' : 'ignore',
  ];
  if (port !== undefined) stdio.push('ipc');
  const child = spawn(file!, args, {
    cwd: folders.workspace,
    env: {
      LANG: 'C.UTF-8',
      // Or running the tests would leave bytecode among the protected files.
      PYTHONDONTWRITEBYTECODE: '1',
      ...view.env,
      ...options.env,
      HOME: seen.profile,
      TMPDIR: seen.tmp,
      [family.FAMILY_VARIABLE]: id,
    },
    stdio,
    detached: true,
  });
  closeSync(stdin);
  closeSync(log);
  const exited = once(child, 'exit').then(
    () => null,
    () => null,
  );
  if (options.onStdout) child.stdout?.on('data', options.onStdout);
  const drained = child.stdout && new Promise((resolve) => child.stdout!.once('close', resolve));
  const control = (child.stdio[3] as Duplex).on('error', () => {});

  const opened = await Promise.race([
    Promise.all([
      sandboxed ? innerPid(child) : child.pid!,
      port === undefined ? undefined : listenerFrom(child),
      textFrom(control),
    ]),
    exited,
  ]);
  if (!opened)
    throw new SetupError(
      `The sandbox didn't start: ${readFileSync(options.logFile, 'utf8').trim().slice(-500)}`,
    );
  const [shellPid, listener] = opened;

  const processes = (): string[] =>
    sandboxed ? family.processesIn(`/proc/${shellPid}/root/proc`) : family.markedProcesses(id);
  return {
    listener,
    processes,
    run() {
      control.write('go\n');
      return Promise.race([textFrom(control).then(Number), exited]);
    },
    signal(name) {
      const all = sandboxed ? family.neighboursOf(shellPid) : processes();
      family.signalAll(
        all.filter((folder) => folder !== `/proc/${shellPid}`),
        name,
      );
    },
    async close() {
      // A PID namespace's first process ends only after all the others, and bubblewrap waits for it.
      if (child.exitCode === null && child.signalCode === null)
        family.signal(sandboxed ? shellPid : -shellPid, 'SIGKILL');
      await exited;
      const survivors =
        sandboxed && child.signalCode === null ? processes().length : await family.endFamily(id);
      // Without a sandbox, a process that dropped its mark may still hold the pipe.
      const giveUp = setTimeout(() => child.stdout?.destroy(), 2000);
      await drained;
      clearTimeout(giveUp);
      control.destroy();
      return survivors;
    },
  };
}

/** Makes the listening socket inside and passes it out over Node's IPC, leaving nothing resident. */
function passListener(port: number): string {
  const code = `const s = require('net').createServer().listen(${port}, '127.0.0.1', () => process.send(0, s, () => process.exit()))`;
  return `NODE_OPTIONS= ${shellQuote(process.execPath)} -e "${code}" || exit; exec 5>&-; unset NODE_CHANNEL_FD NODE_CHANNEL_SERIALIZATION_MODE`;
}

function listenerFrom(child: ChildProcess): Promise<Server> {
  return new Promise((resolve) => child.once('message', (_message, handle) => resolve(handle as Server)));
}

function textFrom(stream: Readable): Promise<string> {
  return new Promise((resolve) => stream.once('data', (chunk: Buffer) => resolve(chunk.toString())));
}

function innerPid(child: ChildProcess): Promise<number> {
  return new Promise((resolve) => {
    let info = '';
    (child.stdio[4] as Readable).on('data', (chunk: Buffer) => {
      const found = /"child-pid": (\d+)\D/.exec((info += chunk.toString()));
      if (found) resolve(Number(found[1]));
    });
  });
}
