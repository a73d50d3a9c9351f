import type { Results } from '../../analysis/results.ts';
import { summarize } from '../../analysis/summary.ts';
import type { Event } from '../../campaign/trace.ts';
import { readEvidence } from '../../db/evidence.ts';
import type { Sql } from '../../db/ledger.ts';
import { readResults } from '../../db/results.ts';
import { renderHtml } from '../../report/html/page.ts';
import { generated, random, resultsOf } from '../analysis/results.ts';
import { store } from '../report/store.ts';

export const PATCH = 'diff --git a/a.js b/a.js\n--- a/a.js\n+++ b/a.js\n@@ -1,2 +1,2 @@\n keep\n-old\n+new\n';

export function command(text: string, output: string): Event {
  return { kind: 'command', command: text, ok: true, output, output_bytes: Buffer.byteLength(output) };
}

/** Two arms, with one failure, one error and a gate that fails. */
export function study(
  name: string,
  tasks = 4,
  samples = 5,
  ratios: Record<string, number> = { shell: 1, mcp: 0.7 },
): Results {
  const attempts = generated(random(7), { tasks, samples, ratios });
  Object.assign(attempts.at(-1)!, { outcome: 'failed', reason: 'the verifier exited 1' });
  Object.assign(attempts.at(-Object.keys(ratios).length - 1)!, {
    outcome: 'error',
    reason: 'the server did not start',
  });
  return resultsOf(attempts, { gates: { total_tokens: { min_reduction_percent: 90 } } }, { name });
}

/** Stores the results, and gives every try the same artifacts and a context that grows evenly. */
export async function record(sql: Sql, results: Results, events: Event[] = [command('npm test', 'ok')]) {
  const { name } = results.campaign;
  await store(sql, results);
  await attach(sql, name, { events: JSON.stringify(events), patch: PATCH });
  await sql.query(
    `insert into ledger.responses (try_id, number, state, model, input_tokens)
     select t.id, n, 'complete', t.model, 2 * t.input_tokens * n / (t.responses * (t.responses + 1))
     from ledger.try_keys k join ledger.tries t on t.id = k.try_id, generate_series(1, t.responses) n
     where k.campaign = $1`,
    [name],
  );
}

export async function attach(sql: Sql, campaign: string, artifacts: Record<string, string>, grading = 0) {
  for (const [name, text] of Object.entries(artifacts)) {
    await sql.query(
      `insert into ledger.artifacts (try_id, grading, name, bytes)
       select try_id, $2, $3, $4 from ledger.try_keys where campaign = $1
       on conflict (try_id, grading, name) do update set bytes = excluded.bytes`,
      [campaign, grading, name, Buffer.from(text)],
    );
  }
}

export async function reportOn(sql: Sql, name: string, options = {}) {
  const results = await readResults(sql, name);
  const report = summarize(results, options);
  const evidence = await readEvidence(sql, name, report);
  return { report, evidence, html: await renderHtml(report, results, evidence) };
}
