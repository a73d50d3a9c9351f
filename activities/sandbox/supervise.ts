/** Runs the command of a box under limits, and ends the box. */
import type { Limits } from '../../campaign/frozen.ts';
import type { Resources, Stop } from '../../campaign/run.ts';
import type { Box } from './box.ts';
import { cpuMs, hostAvailableBytes, memoryBytes } from './family.ts';

const SAMPLE_MS = 250;
const GRACE_MS = 2000;
const HOST_RESERVE_BYTES = 256 * 2 ** 20;

export interface Watch {
  limits: Pick<Limits, 'time_ms' | 'memory_bytes' | 'processes' | 'output_bytes'>;
  outputBytes(): number;
  /** Time that isn't the command's own. */
  waitedMs?(): number;
  /** Asked at every sample. */
  otherStop?(): Stop | null;
  /** Lets a CLI print its usage before it is killed. */
  gracefulSignal?: NodeJS.Signals;
}

export interface Exit {
  exit_code: number | null;
  stop: Stop | null;
  resources: Resources;
  survivors: number;
}

export async function supervise(box: Box, watch: Watch): Promise<Exit> {
  const { limits } = watch;
  const cpuBeforeMs = cpuMs(box.processes());
  const began = performance.now();
  const ownMs = (): number => performance.now() - began - (watch.waitedMs?.() ?? 0);
  let peakBytes: number | null = null;
  let peakProcesses: number | null = null;

  const sample = (): Stop | null => {
    const processes = box.processes();
    const count = processes.length - 1;
    if (count > limits.processes) {
      peakProcesses = count;
      return { limit: 'processes' };
    }
    if (count > 0) {
      peakProcesses = Math.max(peakProcesses ?? 0, count);
      peakBytes = Math.max(peakBytes ?? 0, memoryBytes(processes, limits.memory_bytes));
    }
    if ((peakBytes ?? 0) > limits.memory_bytes) return { limit: 'memory' };
    if (hostAvailableBytes() < HOST_RESERVE_BYTES) return { cause: 'host_memory' };
    if (watch.outputBytes() > limits.output_bytes) return { limit: 'output' };
    return watch.otherStop?.() ?? (ownMs() > limits.time_ms ? { limit: 'time' } : null);
  };

  const exit = box.run();
  let exitCode: number | null | undefined;
  let stop: Stop | null = null;
  // Sampling starts fast, so that a short command gets a reading too.
  for (let pauseMs = 10; exitCode === undefined && !stop; pauseMs = Math.min(pauseMs * 2, SAMPLE_MS)) {
    exitCode = await within(pauseMs, exit);
    if (exitCode === undefined) stop = sample();
  }
  const wallMs = performance.now() - began;
  const own = ownMs();
  if (stop && watch.gracefulSignal && !isRunaway(stop)) {
    box.signal(watch.gracefulSignal);
    exitCode = await within(GRACE_MS, exit);
  }
  const left = box.processes();
  const cpu = left.length > 0 ? cpuMs(left) - cpuBeforeMs : null;
  const survivors = await box.close();
  if (watch.outputBytes() > limits.output_bytes) stop ??= { limit: 'output' };
  return {
    exit_code: exitCode ?? null,
    stop,
    survivors,
    resources: {
      wall_ms: wallMs,
      own_ms: own,
      cpu_ms: cpu,
      peak_memory_bytes: peakBytes,
      peak_processes: peakProcesses,
      sampled: `memory and processes, every ${SAMPLE_MS} ms`,
    },
  };
}

function isRunaway(stop: Stop): boolean {
  return 'limit' in stop
    ? ['memory', 'processes', 'output'].includes(stop.limit)
    : 'cause' in stop && stop.cause === 'host_memory';
}

function within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms, undefined);
    void work.then((value) => (clearTimeout(timer), resolve(value)));
  });
}
