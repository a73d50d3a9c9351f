import { readdirSync, readFileSync, readlinkSync, realpathSync } from 'node:fs';
import { codeOf } from '../campaign/errors.ts';

export function isAlive(pid: number): boolean {
  if (process.platform !== 'linux') return signal(pid, 0);
  try {
    // A container's init may never reap, and a zombie still takes signals.
    return !/\) [ZX] [^)]*$/.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

export function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch (error) {
    if (codeOf(error) === 'ESRCH') return false;
    throw error;
  }
}

/** The processes that inherited this lock from a daemon. */
export function heirsOf(lockPath: string): number[] {
  if (process.platform !== 'linux') return [];
  const target = realpathSync(lockPath);
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) => {
      try {
        return readlinkSync(`/proc/${pid}/fd/3`) === target;
      } catch {
        return false;
      }
    });
}
