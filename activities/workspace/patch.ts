/** Reading a patch: one of ours, or one that a person made with `git diff` or `diff -u` and saved in an editor. */
import { bytesOf, splitNul, textOf, type Raw } from '../corpus/disk.ts';
import { ProgramError, git } from '../corpus/programs.ts';
import { plain } from '../../campaign/text.ts';

/** The patch is malformed, or doesn't fit the tree. */
export class PatchError extends Error {
  override name = 'PatchError';
}

const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

/** Every path that a patch changes, with both sides of a rename. */
export async function patchPaths(patch: Buffer): Promise<string[]> {
  const [text] = readingsOf(patch);
  if (text === undefined) return [];
  try {
    const rows = splitNul(
      await git('/dev/null', ['apply', '--numstat', '-z'], { cwd: '/', input: bytesOf(text) }),
    );
    const paths = rows.map((row) => row.replace(/^\S+\t\S+\t/, '')).concat(movesIn(text).removed);
    return [...new Set(paths)].sort().map(textOf);
  } catch (error) {
    throw refusal(error, "can't be read");
  }
}

/** What the saved bytes may mean, likeliest first. An empty patch has no reading. */
export function readingsOf(patch: Buffer): Raw[] {
  const isUtf16 = patch[0] === 0xff && patch[1] === 0xfe;
  const bytes = isUtf16 ? Buffer.from(patch.toString('utf16le')) : patch;
  const saved = bytes.toString('latin1').replace(/^\xef\xbb\xbf/, '');
  if (saved.trim() === '') return [];
  // Git ends its own lines with LF, whatever the files have. A CR there comes from an editor.
  if (!/^(diff |--- ).*(\r?)/m.exec(saved)?.[2]) return [saved.endsWith('\n') ? saved : `${saved}\n`];
  const whole = saved.endsWith('\n') ? saved : `${saved}\r\n`;
  return [whole.replaceAll('\r\n', '\n'), whole];
}

/** The paths that git's headers create and remove. No line of a hunk can be taken for a header. */
export function movesIn(text: Raw): { created: Raw[]; removed: Raw[] } {
  const created: Raw[] = [];
  const removed: Raw[] = [];
  const headers = /(?:^|\n)(?:diff --git ([^\n]+)\n(new|deleted) file mode|rename (from|to) ([^\r\n]+))/g;
  for (const [, twice, change, side, name] of text.matchAll(headers)) {
    const path = name ? unquote(name) : unquote(twice!.slice(0, twice!.length >> 1)).replace(/^a\//, '');
    (change === 'new' || side === 'to' ? created : removed).push(path);
  }
  return { created, removed };
}

/** Git's refusal as a PatchError. Any other failure is the host's, and stays what it is. */
export function refusal(error: unknown, what: string): unknown {
  if (!(error instanceof ProgramError) || error.exitCode === undefined) return error;
  return new PatchError(
    `The patch ${what}. Expected the output of \`git diff\` or \`diff -u\` against the task's files. ` +
      `Git said:\n${plain(error.stderr)}`,
  );
}

function unquote(name: Raw): Raw {
  if (!name.startsWith('"')) return name;
  return name
    .slice(1, -1)
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
}
