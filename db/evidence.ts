import type { Evidence, Growth, PairEvidence, Side } from '../analysis/evidence.ts';
import { groupBy } from '../analysis/layout.ts';
import type { Report } from '../analysis/report-schema.ts';
import { SCORED, type Outcome } from '../campaign/outcome.ts';
import { readExcerpts } from './excerpts.ts';
import { rows, type Sql } from './ledger.ts';

export type { Evidence };

interface Tried {
  engine: string;
  task: string;
  arm: string;
  sample: number;
  outcome: Outcome;
  try_id: string;
  has_events: boolean;
}

const MOST_PAIRS = 60;
const GROWTH = { attempts: 200, responses: 300 };

export async function readEvidence(sql: Sql, name: string, report: Report): Promise<Evidence> {
  const tried = await rows<Tried>(
    sql,
    `select a.engine, a.task, a.arm, a.sample, a.outcome, a.try_id,
       exists (select from ledger.artifacts f where (f.try_id, f.grading, f.name) = (a.try_id, 0, 'events')) as has_events
     from ledger.attempts a
     where a.campaign_id = (select id from ledger.campaigns where name = $1) and a.try_id is not null
     order by a.sample, a.task collate "C"`,
    [name],
  );
  const byArm = groupBy(tried, ({ engine, arm }) => keyOf(engine, arm));
  const ofArm = (engine: string, arm: string): Tried[] => byArm.get(keyOf(engine, arm)) ?? [];

  const growths: Growth[] = [];
  for (const { engine, arm } of report.arms) {
    const growth = await readGrowth(sql, ofArm(engine, arm));
    if (growth.input_tokens.length > 0) growths.push({ engine, arm, ...growth });
  }

  const queues =
    report.paired && report.comparisons.length > 0
      ? report.comparisons.map(({ engine, baseline, arm }) =>
          pair(ofArm(engine, baseline), ofArm(engine, arm)),
        )
      : report.arms.map(({ engine, arm }) => pair([], ofArm(engine, arm)));
  // A baseline without a partner would otherwise come once for each comparison.
  const unique = groupBy(inTurn(queues.map(byInterest)), (sides) => keyOf(...sides.map((one) => one.try_id)));
  const available = [...unique.values()].map(([sides]) => sides!);
  const chosen = available.slice(0, MOST_PAIRS);
  const pairs: PairEvidence[] = [];
  for (const attempts of chosen) {
    const sides: Side[] = [];
    for (const { arm, outcome, try_id: id } of attempts) {
      sides.push({ arm, outcome, ...(await readExcerpts(sql, id, chosen.flat().length)) });
    }
    const { engine, task, sample } = attempts[0]!;
    pairs.push({ engine, task, sample, sides });
  }
  return { growths, pairs, available_pairs: available.length };
}

const keyOf = (...parts: (string | number)[]): string => parts.join('\0');

/** Errors are kept: their transcripts say what went wrong. */
function pair(baseline: Tried[], arm: Tried[]): Tried[][] {
  const recorded = [...baseline, ...arm].filter((one) => one.has_events);
  return [...groupBy(recorded, ({ task, sample }) => keyOf(task, sample)).values()];
}

/** Never by saving. Pairs whose outcomes differ alternate with the rest, so that neither passes for the whole. */
function byInterest(pairs: Tried[][]): Tried[][] {
  const differs = (sides: Tried[]): boolean => sides[0]!.outcome !== sides.at(-1)!.outcome;
  const [unlike, alike] = [pairs.filter(differs), pairs.filter((sides) => !differs(sides))];
  return inTurn([alike, unlike]);
}

/** The first of each list, then the second of each, and so on. */
function inTurn<Item>(lists: Item[][]): Item[] {
  return lists
    .flatMap((list) => list.map((item, turn) => ({ item, turn })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ item }) => item);
}

async function readGrowth(sql: Sql, attempts: Tried[]): Promise<Pick<Growth, 'input_tokens' | 'cut'>> {
  const scored = attempts.filter(({ outcome }) => SCORED.includes(outcome));
  // A CLI's side requests to a small model are not the conversation.
  const found = await rows<{ line: (number | null)[] }>(
    sql,
    `select to_json(array(
       select r.input_tokens from ledger.responses r
       where r.try_id = t.id and r.state = 'complete' and (r.model = t.model) is not false
       order by r.number limit $2 + 1
     )) as line
     from unnest($1::uuid[]) with ordinality chosen (id, place) join ledger.tries t using (id) order by place`,
    [scored.slice(0, GROWTH.attempts).map((one) => one.try_id), GROWTH.responses],
  );
  const lines = found.map(({ line }) => line).filter((line) => line.some((tokens) => tokens !== null));
  const cut = scored.length > GROWTH.attempts || lines.some((line) => line.length > GROWTH.responses);
  return { input_tokens: lines.map((line) => line.slice(0, GROWTH.responses)), cut: cut ? GROWTH : null };
}
