/** The frozen campaign and its files. Scrubbing a file changes its digest, and so whatever names that file. */
import type { Digest, FileEntry, Files, Frozen } from '../../campaign/frozen.ts';
import { INPUTS } from './format.ts';
import { MASK, maskSettings } from './private.ts';
import { TYPED, type Scrubber } from './scrub.ts';
import { sha256, type Spool } from './spool.ts';

export async function addInputs(
  spool: Spool,
  scrubber: Scrubber,
  original: Frozen,
  read: (digest: Digest) => Promise<Buffer>,
): Promise<Frozen> {
  const renamed = new Map<Digest, Digest>();
  const add = async (digest: Digest, scrub: (bytes: Buffer) => Buffer | Promise<Buffer>): Promise<Digest> => {
    if (!renamed.has(digest)) {
      const bytes = await scrub(await read(digest));
      const name = sha256(bytes);
      if (!spool.files.has(INPUTS + name)) await spool.add(INPUTS + name, [bytes]);
      renamed.set(digest, name);
    }
    return renamed.get(digest)!;
  };
  const file = (digest: Digest): Promise<Digest> => add(digest, (bytes) => scrubber.bytes(bytes, true));
  const files = async (digest: Files | null): Promise<Files | null> =>
    digest &&
    add(digest, async (bytes) => {
      const entries = JSON.parse(bytes.toString()) as FileEntry[];
      for (const entry of entries) if ('digest' in entry) entry.digest = await file(entry.digest);
      return scrubber.bytes(Buffer.from(JSON.stringify(entries)), true);
    });

  const frozen = maskSettings(original);
  scrubber.count(TYPED, masksIn(frozen) - masksIn(original));
  for (const arm of frozen.arms) {
    arm.skills = await files(arm.skills);
    arm.files = await files(arm.files);
  }
  for (const task of frozen.tasks) {
    task.overlay = await files(task.overlay);
    task.solution &&= await file(task.solution);
    for (const check of [task.verify, task.answer?.script]) if (check) check.files = await files(check.files);
  }
  return scrubber.value(frozen);
}

function masksIn(frozen: Frozen): number {
  return JSON.stringify(frozen).split(MASK).length - 1;
}
