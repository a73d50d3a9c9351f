/** The container: a gzipped tar of one folder, with a manifest that `sha256sum -c` reads. */
import { createReadStream, statSync } from 'node:fs';
import { Readable, type Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import tar from 'tar-stream';
import { InputError, messageOf } from '../../campaign/errors.ts';
import { Damaged, type Spool } from './spool.ts';

const FOLDER = 'evidence/';
const MANIFEST = 'SHA256SUMS';
const CHUNK_BYTES = 2 ** 20;

const MOST_FILE_BYTES = 256 * 2 ** 20;
const MOST_FILES = 5_000_000;
/** Transcripts shrink tenfold or so, and a run of zeros a thousandfold. */
const MOST_GROWTH = 100;
const FREE_BYTES = 512 * 2 ** 20;

/** Names are sorted, and times and owners are zero, so the bytes depend on the content alone. */
export async function pack(spool: Spool, output: Writable): Promise<void> {
  await spool.add(MANIFEST, [manifestOf(spool).join('')]);
  const archive = tar.pack();
  const fill = async (): Promise<void> => {
    for (const name of spool.names()) {
      const { size } = spool.files.get(name)!;
      const entry = archive.entry({ name: FOLDER + name, size, mtime: new Date(0) });
      await pipeline(chunksOf(spool, name, size), entry as unknown as Writable);
    }
    archive.finalize();
  };
  await Promise.all([pipeline(Readable.from(archive, { objectMode: false }), createGzip(), output), fill()]);
}

async function* chunksOf(spool: Spool, name: string, size: number): AsyncGenerator<Buffer> {
  for (let from = 0; from < size; from += CHUNK_BYTES) yield spool.read(name, from, CHUNK_BYTES);
}

function manifestOf(spool: Spool): string[] {
  const names = spool.names().filter((name) => name !== MANIFEST);
  return names.map((name) => `${spool.files.get(name)!.digest}  ${name}\n`);
}

export async function unpack(file: string, spool: Spool, allowLarge: boolean): Promise<void> {
  const most = allowLarge ? Infinity : FREE_BYTES + MOST_GROWTH * sizeOf(file);
  const archive = tar.extract();
  async function* bounded(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let bytes = 0;
    for await (const chunk of chunks) {
      if ((bytes += chunk.length) <= most) yield chunk;
      else {
        throw new InputError(
          `${file}: expected a bundle that unpacks to at most ${Math.round(most / 2 ** 20)} MiB, got more, as an archive bomb would. If you trust it, pass --allow-large.`,
        );
      }
    }
  }
  let refusal: unknown;
  archive.on('entry', (header, entry, next) => {
    take(spool, header, entry as AsyncIterable<Buffer>).then(
      () => next(),
      (error: Error) => next((refusal = error)),
    );
  });
  const gunzip = createGunzip({ chunkSize: CHUNK_BYTES });
  await pipeline(createReadStream(file), gunzip, bounded, archive as unknown as Writable).catch((error) => {
    if (error instanceof InputError) throw error;
    throw refusal instanceof Damaged
      ? refusal
      : new Damaged(`it is not a whole tar.gz (${messageOf(error)})`);
  });
}

function sizeOf(file: string): number {
  try {
    return statSync(file).size;
  } catch (error) {
    throw new InputError(`${file}: expected a readable file, got ${messageOf(error)}. Check its path.`);
  }
}

async function take(spool: Spool, header: tar.Header, entry: AsyncIterable<Buffer>): Promise<void> {
  if (header.type === 'directory') return;
  const path = header.name.replace(/^\.\//, '');
  const name = path.slice(FOLDER.length);
  const shown = JSON.stringify(path.slice(0, 100));
  if (header.size > MOST_FILE_BYTES) throw new Damaged(`${shown} is over ${MOST_FILE_BYTES / 2 ** 20} MiB`);
  if (header.type !== 'file' || !path.startsWith(FOLDER) || !/^\w[\w./-]{0,200}$/.test(name)) {
    throw new Damaged(`${shown} is not a plain file below ${FOLDER}`);
  }
  if (spool.files.has(name)) throw new Damaged(`it holds ${name} twice`);
  if (spool.files.size >= MOST_FILES) throw new Damaged(`it holds over ${MOST_FILES} files`);
  await spool.add(name, entry);
}

/** Every file must be listed, and every listed file there and unchanged. */
export async function verify(spool: Spool): Promise<void> {
  const listed = new Set((await spool.read(MANIFEST)).toString().match(/.+\n/g));
  const nameIn = (line: string): string => line.slice(66, 266).trim();
  for (const line of manifestOf(spool)) {
    if (!listed.delete(line)) throw new Damaged(`${nameIn(line)} doesn't match its checksum in ${MANIFEST}`);
  }
  for (const line of listed) throw new Damaged(`it lacks ${nameIn(line)}, which ${MANIFEST} lists`);
}
