import { createReadStream, statSync } from 'node:fs';
import { parse } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { messageOf } from '../../campaign/errors.ts';
import { readCsv } from './read-csv.ts';
import { readRaw } from './read-raw.ts';
import { refuse, type Runs } from './run.ts';

const MOST_BYTES = 256 * 2 ** 20;
const OTHER_FORMATS: Record<string, [got: string, fix: string]> = {
  '504b03': ['a workbook or a zip file', 'Save the sheet as CSV UTF-8.'],
  d0cf11: ['an Excel workbook', 'Save the sheet as CSV UTF-8.'],
  '1f8b08': ['a gzip file', 'Unpack it, or use `steelyard import bundle` for an evidence bundle.'],
};

/** Reads CSV or raw-runs JSON, whichever the content is. `ignored` are columns that mean nothing here. */
export async function readRuns(file: string): Promise<{ campaigns: Runs[]; ignored: string[] }> {
  const text = decode(file, await readBytes(file));
  const { name, ext } = parse(file);
  if (ext === '.json' || /^\s*(\{|\[\s*[{\]])/.test(text))
    return { campaigns: [readRaw(file, text, name)], ignored: [] };
  return readCsv(file, text, name);
}

async function readBytes(file: string): Promise<Buffer> {
  let bytes: Buffer | undefined;
  try {
    // A pipe has no size, so the reading is bounded too.
    if (statSync(file).size <= MOST_BYTES) bytes = await buffer(createReadStream(file, { end: MOST_BYTES }));
  } catch (error) {
    refuse(file, 'a readable file', messageOf(error), 'Check its path.');
  }
  if (bytes && bytes.length <= MOST_BYTES) return bytes;
  return refuse(file, `at most ${MOST_BYTES / 2 ** 20} MiB`, 'more', 'Split it, or remove unused columns.');
}

function decode(file: string, bytes: Buffer): string {
  const other = OTHER_FORMATS[bytes.toString('hex', 0, 3)];
  if (other) refuse(file, 'CSV or JSON', ...other);
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  const text = new TextDecoder(encoding).decode(bytes).replace(/\r+\n?/g, '\n');
  const foreign = text.search(bytes.includes('\uFFFD') ? /\0/ : /[\0\uFFFD]/);
  if (foreign < 0) return text;
  const line = text.slice(0, foreign).split('\n').length;
  return refuse(`${file}:${line}`, 'UTF-8 text', 'a NUL or another encoding', 'Save it as CSV UTF-8.');
}
