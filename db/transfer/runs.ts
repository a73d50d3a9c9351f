/** Runs that come as figures alone: each is an attempt with one try. */
import type { Attempt, CampaignRow } from '../../analysis/results.ts';
import { sum } from '../../analysis/values.ts';
import { sumKnown } from '../../campaign/usage.ts';
import { rows, type Ledger, type Sql } from '../ledger.ts';
import { importing, insertAttempts, insertCampaign, type AttemptRows, type Columns } from './store.ts';

type Run = Partial<Attempt> & { details?: Columns };
type Runs = Pick<CampaignRow, 'name' | 'kind' | 'baseline' | 'paired' | 'source'> & { runs: Run[] };

const BATCH = 5000;
/** The kind of the receipt that holds what a file said of a task, on one of that task's tries. */
const DETAILS = 'measurement';

export function storeRuns(ledger: Ledger, campaigns: Runs[], version: string): Promise<void> {
  return importing(ledger, async (sql) => {
    for (const { runs, ...campaign } of campaigns) {
      const id = await insertCampaign(sql, {
        ...campaign,
        state: 'finished',
        steelyard_version: version,
        samples: new Set(runs.map((run) => run.sample)).size,
        charged_tokens: sum(runs.map(knownTokens)),
        charged_usd: sum(runs.map((run) => run.cost_usd ?? 0)),
      });
      for (let start = 0; start < runs.length; start += BATCH) {
        await insertAttempts(sql, id, runs.slice(start, start + BATCH).map(attemptOf));
      }
    }
  });
}

function knownTokens(run: Run): number {
  return (run.input_tokens ?? 0) + (run.output_tokens ?? 0);
}

function attemptOf(run: Run): AttemptRows {
  const { engine, task, arm, sample, position, outcome, reason, details, ...figures } = run;
  const launched = (outcome !== 'pending' && outcome !== 'skipped') || Object.keys(figures).length > 0;
  const only = Object.assign(figures, {
    number: 1,
    outcome,
    reason,
    spent_tokens: sumKnown([run.input_tokens ?? null, run.output_tokens ?? null]),
    spent_usd: run.cost_usd,
    charged_tokens: knownTokens(run),
    charged_usd: run.cost_usd ?? 0,
    evidence: details && { receipts: [{ grading: 0, kind: DETAILS, receipt: details }] },
  });
  return { engine, task, arm, sample, position, outcome, reason, try: 1, tries: launched ? [only] : [] };
}

export function readDetails(
  sql: Sql,
  name: string,
): Promise<{ engine: string; task: string; details: Columns }[]> {
  return rows(
    sql,
    'select engine, task, receipt as details from receipts where campaign = $1 and kind = $2',
    [name, DETAILS],
  );
}
