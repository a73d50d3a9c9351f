import { lstatSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { z } from 'zod';
import { InputError } from '../../campaign/errors.ts';
import type { taskSchema } from '../../campaign/spec-task.ts';

export interface DraftFile {
  /** From the campaign's folder. */
  path: string;
  bytes: Buffer | string;
  kind?: 'executable' | 'link';
}

/** A task as it will be written: its entry in the campaign file, and the files that the entry names. */
export interface Draft {
  name: string;
  task: z.input<typeof taskSchema>;
  files: DraftFile[];
}

/** Writes new files, then runs `finish`. Nothing is overwritten, and if anything fails, nothing is left. */
export async function writeNew(folder: string, files: DraftFile[], finish: () => unknown): Promise<void> {
  const taken = files.find(({ path }) => lstatSync(join(folder, path), { throwIfNoEntry: false }));
  if (taken) {
    throw new InputError(
      `${join(folder, taken.path)} exists, and is never overwritten. Choose another folder or name.`,
    );
  }
  const made: string[] = [];
  try {
    for (const { path, bytes, kind } of files) {
      const target = join(folder, path);
      const firstFolder = mkdirSync(dirname(target), { recursive: true });
      if (firstFolder) made.push(firstFolder);
      if (kind === 'link') symlinkSync(bytes, target);
      else writeFileSync(target, bytes, { flag: 'wx', mode: kind === 'executable' ? 0o755 : 0o644 });
      made.push(target);
    }
    await finish();
  } catch (error) {
    for (const path of made) rmSync(path, { recursive: true, force: true });
    throw error;
  }
}

/** A path as a campaign file in `folder` writes it. */
export function writtenPath(folder: string, path: string): string {
  const from = relative(folder, path);
  return /^\.\.(\/|$)/.test(from) ? from : `./${from}`;
}
