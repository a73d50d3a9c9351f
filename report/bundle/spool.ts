import { createHash, randomUUID } from 'node:crypto';
import { open, rm, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';

export function sha256(bytes: Buffer): string {
  return createHash('sha256').update(bytes).digest('hex');
}

/**
 * A bundle's files, end to end in one nameless file. Memory holds one of them at a time, no name from an
 * archive ever reaches the file system, and a killed process leaves nothing behind.
 */
export class Spool {
  readonly files = new Map<string, { start: number; size: number; digest: string }>();
  private readonly handle: FileHandle;
  private end = 0;

  private constructor(handle: FileHandle) {
    this.handle = handle;
  }

  static async lend<T>(folder: string, work: (spool: Spool) => Promise<T>): Promise<T> {
    const path = join(folder, `bundle-${randomUUID()}`);
    const handle = await open(path, 'ax+', 0o600);
    try {
      await rm(path);
      return await work(new Spool(handle));
    } finally {
      await handle.close();
    }
  }

  async add(name: string, chunks: Iterable<Buffer | string> | AsyncIterable<Buffer>): Promise<void> {
    const start = this.end;
    const hash = createHash('sha256');
    for await (const chunk of chunks) {
      hash.update(chunk);
      await this.handle.appendFile(chunk);
      this.end += Buffer.byteLength(chunk);
    }
    this.files.set(name, { start, size: this.end - start, digest: hash.digest('hex') });
  }

  async read(name: string, from = 0, most = Infinity): Promise<Buffer> {
    const file = this.files.get(name);
    if (!file) throw new Damaged(`it lacks ${name}`);
    const bytes = Buffer.alloc(Math.min(most, file.size - from));
    await this.handle.read(bytes, 0, bytes.length, file.start + from);
    return bytes;
  }

  names(folder = ''): string[] {
    return [...this.files.keys()].filter((name) => name.startsWith(folder)).sort();
  }
}

/** What is wrong with a bundle, as the end of a sentence. */
export class Damaged extends Error {}
