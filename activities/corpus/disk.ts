/**
 * File work on large trees. It uses synchronous calls, which cost a third of the asynchronous ones, and
 * `pause` between them. A `Raw` path holds one character per byte, so names that aren't UTF-8 survive.
 */
import { lstatSync, lutimesSync, readdirSync, type Stats } from 'node:fs';
import { setImmediate } from 'node:timers/promises';

export type Raw = string;

const SLICE_MS = 20;
let deadline = 0;
let nextTurn: Promise<void> | null = null;

/** Lets the event loop run. All callers share one slice a turn, however many they are. */
export function pause(): Promise<void> | null {
  if (performance.now() < deadline) return null;
  nextTurn ??= setImmediate().then(() => {
    deadline = performance.now() + SLICE_MS;
    nextTurn = null;
  });
  return nextTurn;
}

export function rawOf(text: string): Raw {
  return Buffer.from(text).toString('latin1');
}

export function textOf(path: Raw): string {
  return bytesOf(path).toString();
}

export function bytesOf(path: Raw): Buffer {
  return Buffer.from(path, 'latin1');
}

/** The root of a tree is the empty path. */
export function under(folder: Raw, name: Raw): Raw {
  return folder && name ? `${folder}/${name}` : folder || name;
}

export function parentOf(path: Raw): Raw {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

export function namesIn(folder: Raw): Raw[] {
  return readdirSync(bytesOf(folder), 'latin1');
}

/** Never follows a symlink at the end of the path. */
export function statOf(path: Raw): Stats | undefined {
  return lstatSync(bytesOf(path), { throwIfNoEntry: false });
}

/** Node takes seconds as a float and cuts them to microseconds: half of one more survives the rounding. */
export function setTime(path: Raw, timeUs: number): void {
  const seconds = (timeUs + 0.5) / 1e6;
  lutimesSync(bytesOf(path), seconds, seconds);
}

export function joinNul(items: Raw[]): Buffer {
  return bytesOf(items.length > 0 ? `${items.join('\0')}\0` : '');
}

export function splitNul(bytes: Buffer): Raw[] {
  return bytes.toString('latin1').split('\0').slice(0, -1);
}
