import { createHash } from 'node:crypto';
import { commitAll, writeTree } from '../test/support/campaign.ts';

const WORDS =
  'const return value index result error length if for while import export function class new this'.split(
    ' ',
  );

/** A repository of source-like text, the same for the same sizes. Gives its SHA. */
export function generateCorpus(folder: string, files: number, bytesPerFile: number): string {
  for (let file = 0; file < files; file++) {
    const noise = createHash('shake256', { outputLength: Math.ceil(bytesPerFile / 7) })
      .update(String(file))
      .digest();
    const words = [...noise].map(
      (byte, index) => WORDS[byte % 16] + (byte >> 5) + (index % 9 === 8 ? '\n' : ' '),
    );
    writeTree(folder, {
      [`src/p${file % 30}/m${Math.floor(file / 30) % Math.ceil(files / 600)}/f${file}.txt`]: words.join(''),
    });
  }
  return commitAll(folder);
}
