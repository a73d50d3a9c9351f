/** The processes of one run, read from /proc. Where there is no /proc, nothing is found. */
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** Set in a run's environment, so that its processes can be found after whoever started them has died. */
export const FAMILY_VARIABLE = 'STEELYARD_RUN';
const MS_PER_TICK = 10;

/** A process may end between any two reads. */
function ifAlive<T>(read: () => T, gone: T): T {
  try {
    return read();
  } catch {
    return gone;
  }
}

const read = (path: string): string => ifAlive(() => readFileSync(path, 'latin1'), '');

/** The folder of each process in a /proc. */
export function processesIn(proc: string): string[] {
  return ifAlive(() => readdirSync(proc), [])
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => `${proc}/${pid}`);
}

export function markedProcesses(id: string): string[] {
  return processesIn('/proc').filter((folder) =>
    read(`${folder}/environ`).includes(`${FAMILY_VARIABLE}=${id}\0`),
  );
}

/** As the host numbers them, the processes that share a PID namespace with this one. */
export function neighboursOf(pid: number): string[] {
  const namespaceOf = (folder: string): string | null =>
    ifAlive(() => readlinkSync(`${folder}/ns/pid`), null);
  const namespace = namespaceOf(`/proc/${pid}`);
  if (namespace === null || namespace === namespaceOf('/proc/self')) return [];
  return processesIn('/proc').filter((folder) => namespaceOf(folder) === namespace);
}

export function signal(pid: number, name: NodeJS.Signals): void {
  ifAlive(() => process.kill(pid, name), false);
}

export function signalAll(folders: string[], name: NodeJS.Signals): void {
  for (const folder of folders) signal(Number(folder.slice('/proc/'.length)), name);
}

/** Kills what is left of a run, and says how many outlived that. */
export async function endFamily(id: string): Promise<number> {
  for (let round = 0; ; round++) {
    const left = markedProcesses(id);
    if (left.length === 0 || round === 200) return left.length;
    signalAll(left, 'SIGKILL');
    await sleep(25);
  }
}

/** Without mapped files: fifty compilers share one binary. */
export function memoryBytes(folders: string[], limitBytes: number): number {
  const sum = (file: string, fields: RegExp): number =>
    folders.reduce(
      (bytes, folder) =>
        [...read(`${folder}/${file}`).matchAll(fields)].reduce(
          (more, [, kib]) => more + Number(kib) * 1024,
          bytes,
        ),
      0,
    );
  const quick = sum('status', /^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)/gm);
  // That counts a page once for each fork that shares it. The exact count is slow, and is only needed before a stop.
  return (quick > limitBytes && sum('smaps_rollup', /^(?:Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+)/gm)) || quick;
}

/** Each process's own time and that of the children it has waited for. */
export function cpuMs(folders: string[]): number {
  let ticks = 0;
  for (const folder of folders) {
    const stat = read(`${folder}/stat`);
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    for (const field of fields.slice(11, 15)) ticks += Number(field);
  }
  return ticks * MS_PER_TICK;
}

export function hostAvailableBytes(): number {
  return Number(/^MemAvailable:\s+(\d+)/m.exec(read('/proc/meminfo'))?.[1] ?? Infinity) * 1024;
}

/** `count` of the CPUs that this process may use, a different share for each lane. */
export function cpuList(count: number, lane: number): string {
  const allowed = (/^Cpus_allowed_list:\s+(\S+)/m.exec(read('/proc/self/status'))?.[1] ?? '0')
    .split(',')
    .flatMap((range) => {
      const [low = 0, high = low] = range.split('-').map(Number);
      return Array.from({ length: high - low + 1 }, (_, index) => low + index);
    });
  const share = Math.min(Math.ceil(count), allowed.length);
  return Array.from({ length: share }, (_, index) => allowed[(lane * share + index) % allowed.length]).join(
    ',',
  );
}
