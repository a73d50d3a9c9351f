import { mkdtempSync, readdirSync, readFileSync, readlinkSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

export const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

interface RunOptions {
  env?: Record<string, string | undefined>;
  input?: string;
  cwd?: string;
}

export type Home = ReturnType<typeof makeHome>;

/** A temporary STEELYARD_HOME at `path`. `folder` holds it, and is free for a test's own files. */
export function makeHome(name = 'home') {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'sy-')));
  const path = join(folder, name);
  const { PATH, HOME, XDG_CACHE_HOME } = process.env;
  // Never the rest of process.env: it may hold real keys.
  const env = { PATH, HOME, XDG_CACHE_HOME, STEELYARD_HOME: path };
  const started = new Set<ReturnType<typeof spawn>>();

  /** Runs in the background. Awaiting it gives what `steelyard` gives. */
  function spawn(args: string[], options: RunOptions = {}) {
    return execa(process.execPath, [MAIN, ...args], {
      env: { ...env, ...options.env },
      extendEnv: false,
      input: options.input ?? '',
      cwd: options.cwd,
      reject: false,
    });
  }

  function track(args: string[], options?: RunOptions) {
    const child = spawn(args, options);
    started.add(child);
    return child;
  }

  async function steelyard(args: string[], options?: RunOptions) {
    const { exitCode, stdout, stderr } = await track(args, options);
    return { exitCode, stdout, stderr };
  }

  async function sql<Row = Record<string, unknown>>(query: string, options?: RunOptions): Promise<Row[]> {
    const { exitCode, stdout, stderr } = await steelyard(['sql', '--json', query], options);
    if (exitCode !== 0) throw new Error(`${query}: ${stderr}`);
    return JSON.parse(stdout);
  }

  /** The recorded pid of a daemon, or null. */
  function pidOf(service: 'postgres' | 'temporal' | 'worker'): number | null {
    return Number(attempt(() => readFileSync(join(path, 'services', `${service}.pid`), 'utf8'))) || null;
  }

  /** Live processes that work in this home, name it in their arguments or have it as their STEELYARD_HOME. */
  function processes(): { pid: number; command: string }[] {
    const pids = readdirSync('/proc').map(Number);
    return pids
      .filter((pid) => pid && pid !== process.pid)
      .flatMap((pid) => {
        const read = (file: string) =>
          attempt(() => readFileSync(`/proc/${pid}/${file}`, 'utf8')).split('\0');
        const args = read('cmdline');
        const ours =
          [attempt(() => readlinkSync(`/proc/${pid}/cwd`)), ...args].some((text) =>
            `${text}/`.includes(`${path}/`),
          ) || read('environ').includes(`STEELYARD_HOME=${path}`);
        return ours ? [{ pid, command: args.join(' ').trim() }] : [];
      });
  }

  async function close() {
    for (const child of started) child.kill('SIGKILL');
    await Promise.all(started);
    await steelyard(['down']);
    for (const { pid } of processes()) attempt(() => String(process.kill(pid, 'SIGKILL')));
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }

  return { folder, path, env, steelyard, spawn: track, sql, pidOf, processes, close };
}

/** A process can end at any moment, and its files with it. */
function attempt(read: () => string): string {
  try {
    return read();
  } catch {
    return '';
  }
}
