/** As much of one try's transcript, patch and verifier log as fits its share of a page. */
import type { Excerpt, Side, Step } from '../analysis/evidence.ts';
import { textOf, type Event } from '../campaign/trace.ts';
import { rows, type Sql } from './ledger.ts';

/** Shared equally among the tries of a page. */
const PAGE = { readBytes: 128 << 20, stepBytes: 3 << 20, patchBytes: 1 << 20, logBytes: 256 << 10 };
const MOST = { steps: 80, textBytes: 6000, patchBytes: 64 << 10, logBytes: 8 << 10 };

export async function readExcerpts(
  sql: Sql,
  tryId: string,
  tries: number,
): Promise<Omit<Side, 'arm' | 'outcome'>> {
  const read = async (name: string, headBytes: number, tailBytes: number): Promise<Ends | undefined> => {
    const [found] = await rows<Ends>(
      sql,
      `select length(bytes) as size, substring(bytes for $3) as head,
         case when $4 > 0 then substring(bytes from greatest($3, length(bytes) - $4) + 1) else '' end as tail
       from ledger.artifacts
       where try_id = $1 and name = $2
         and grading in (0, (select max(grading) from ledger.verdicts where try_id = $1))`,
      [tryId, name, Math.floor(headBytes), Math.floor(tailBytes)],
    );
    return found;
  };
  const logBytes = Math.min(MOST.logBytes, PAGE.logBytes / tries);
  const stored = await read('events', PAGE.readBytes / tries, 0);
  const patch = await read('patch', Math.min(MOST.patchBytes, PAGE.patchBytes / tries), 0);
  const verifier = await read('verifier.log', logBytes / 2, logBytes / 2);
  const answer = await read('answer.log', logBytes / 2, logBytes / 2);
  const unread = stored !== undefined && stored.size > stored.head.length;
  const events = stored
    ? (JSON.parse(unread ? wholeItems(stored.head) : stored.head.toString()) as Event[])
    : [];
  return {
    steps: stepsOf(events, PAGE.stepBytes / tries),
    unread,
    patch: patch ? joined(patch) : null,
    verifier_log: verifier ? joined(verifier) : null,
    answer_log: answer ? joined(answer) : null,
  };
}

interface Ends {
  size: number;
  head: Buffer;
  tail: Buffer;
}

function joined({ size, head, tail }: Ends): Excerpt {
  const cut = size - head.length - tail.length;
  return cut > 0
    ? { head: head.toString(), cut_bytes: cut, tail: tail.toString() }
    : { head: Buffer.concat([head, tail]).toString(), cut_bytes: 0, tail: '' };
}

/** The start of a JSON array of objects, closed after the last object that ends in it. */
export function wholeItems(start: Buffer): string {
  const text = start.toString('latin1');
  let [end, depth, quoted] = [1, 0, false];
  for (let i = 0; i < text.length; i++) {
    const character = text[i];
    if (character === '\\') i++;
    else if (character === '"') quoted = !quoted;
    else if (!quoted && character === '{') depth++;
    else if (!quoted && character === '}' && --depth === 0) end = i + 1;
  }
  return `${start.toString('utf8', 0, end)}]`;
}

/** The first and the last steps, each with the start and the end of its texts. */
function stepsOf(events: Event[], bytes: number): Step[] {
  const kept = [...events.entries()].filter(
    ([i]) => i < MOST.steps / 2 || i >= events.length - MOST.steps / 2,
  );
  const half = Math.floor(Math.min(MOST.textBytes, bytes / (2 * kept.length)) / 2);
  const excerpt = (text: string): Excerpt => {
    const all = Buffer.from(text);
    const tail = all.subarray(Math.max(half, all.length - half));
    return joined({ size: all.length, head: all.subarray(0, half), tail });
  };
  return kept.map(([i, event]) => ({
    number: i + 1,
    kind: event.kind,
    text: excerpt(textOf(event)),
    result:
      event.kind === 'message'
        ? null
        : { ok: event.ok, output: excerpt(event.output), output_bytes: event.output_bytes },
  }));
}
