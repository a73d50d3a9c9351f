import { readFileSync, statSync } from 'node:fs';
import { InputError, messageOf } from '../../campaign/errors.ts';
import { MOST_TEXT_BYTES } from '../../campaign/spec-limits.ts';
import type { Mistake, Place } from '../../campaign/spec-place.ts';
import { parseSource } from '../../campaign/spec-yaml.ts';
import { existing, statOf } from './paths.ts';

export function readSource(file: string, mistakes: Mistake[]): Place {
  const stats = statOf(file);
  if (!stats?.isFile()) {
    const got = stats ? 'is not a file' : 'does not exist';
    throw new InputError(`Expected a YAML or JSON file, but ${file} ${got}. \`steelyard init\` writes one.`);
  }
  return parseSource(file, readText(file), mistakes);
}

/** The text of the file named at a place, or null and a mistake. */
export function textAt(place: Place, written: string): string | null {
  const path = existing(place, written, 'file');
  if (path === null) return null;
  try {
    const text = readText(path);
    return text.trim() ? text : place.fault(`expected some text, got an empty ${path}. Fill it in.`);
  } catch (error) {
    return place.fault(messageOf(error));
  }
}

/** Without a byte order mark, and with LF line ends, so that how a file was saved changes no prompt. */
export function readText(file: string): string {
  const { size } = statSync(file);
  if (size > MOST_TEXT_BYTES) {
    throw new InputError(
      `${file}: expected at most ${MOST_TEXT_BYTES / 2 ** 20} MiB, got ${size} bytes. Split it.`,
    );
  }
  const bytes = readBytes(file);
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  const text = new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, '\n');
  const foreign = text.search(bytes.includes('\uFFFD') ? /\0/ : /[\0\uFFFD]/);
  if (foreign < 0) return text;
  const line = text.slice(0, foreign).split('\n').length;
  throw new InputError(
    `${file}:${line}: expected UTF-8 text, got a NUL or another encoding. Save it as UTF-8.`,
  );
}

export function readBytes(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw new InputError(
      `${file}: expected a readable file, got ${messageOf(error)}. Check its permissions.`,
    );
  }
}
