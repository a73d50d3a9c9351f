/** Fills a bundle. Nothing of this ledger or this moment goes in, so an import exports the same bytes again. */
import { withoutPaths } from '../../analysis/arms.ts';
import type { Results } from '../../analysis/results.ts';
import { summarize } from '../../analysis/summary.ts';
import type { Digest } from '../../campaign/frozen.ts';
import { renderJson } from '../json.ts';
import { renderMarkdown } from '../markdown.ts';
import { byText } from '../runs/write-csv.ts';
import {
  artifactPath,
  ATTEMPTS,
  CAMPAIGN_FILE,
  campaignSchema,
  FORMAT,
  numbered,
  type Artifact,
  type BundledAttempt,
} from './format.ts';
import { addInputs } from './inputs.ts';
import type { Locals } from './private.ts';
import { Scrubber } from './scrub.ts';
import type { Spool } from './spool.ts';

export interface Evidence {
  results: Results;
  columns: Record<string, unknown>;
  locals: Locals;
  parts: AsyncIterable<BundledAttempt[]>;
  blob(digest: Digest): Promise<Buffer>;
  artifact(tryId: string, artifact: Artifact): AsyncIterable<Buffer>;
}

/** Says how many replacements were made, by what was replaced. */
export async function writeBundle(spool: Spool, evidence: Evidence): Promise<Map<string, number>> {
  const { results, columns, locals } = evidence;
  const { frozen, state } = results.campaign;
  const scrubber = new Scrubber(frozen, locals);
  const campaign = {
    ...scrubber.value(
      campaignSchema.parse({ ...columns, frozen: null, state: state === 'running' ? 'paused' : state }),
    ),
    frozen: frozen && (await addInputs(spool, scrubber, frozen, evidence.blob)),
  };
  campaign.reason = publicReason(campaign.reason);
  await spool.add(CAMPAIGN_FILE, [`${JSON.stringify({ format: FORMAT, ...campaign }, null, 2)}\n`]);
  await addAttempts(spool, scrubber, evidence);
  const counts = new Map(scrubber.counts);

  // Hosts are only counted, so their ids never reach a report.
  const attempts = results.attempts.map(({ host, reason, ...rest }) => ({
    ...scrubber.value({ ...rest, reason: publicReason(reason) }),
    host,
  }));
  const observed = scrubber.value(results.observed);
  const report = summarize({
    campaign: { ...results.campaign, ...campaign } as Results['campaign'],
    attempts,
    observed,
    spend: results.spend,
  });
  await spool.add('report.json', [renderJson(report)]);
  await spool.add('report.md', [renderMarkdown(report)]);
  return counts;
}

/** As a report words it, so that the report is the same on both sides. */
function publicReason(reason: string | null): string | null {
  return reason && withoutPaths(reason);
}

async function addAttempts(spool: Spool, scrubber: Scrubber, { parts, artifact }: Evidence): Promise<void> {
  const hosts = new Map<string, string>();
  let index = 0;
  for await (const part of parts) {
    const name = `${ATTEMPTS}${numbered(index)}.jsonl`;
    let lines = '';
    for (const attempt of part) {
      const tries = [];
      for (const { id, host, ...rest } of attempt.tries) {
        if (host !== null && !hosts.has(host)) hosts.set(host, `host-${hosts.size + 1}`);
        for (const key of rest.artifacts) {
          const chunks = scrubber.stream(artifact(id as string, key), key.name === 'patch');
          await spool.add(artifactPath(index, rest.number, key), chunks);
        }
        tries.push({ ...rest, host: host && hosts.get(host), reason: publicReason(rest.reason) });
      }
      lines += `${JSON.stringify(sorted(scrubber.value({ ...attempt, reason: publicReason(attempt.reason), tries })))}\n`;
      index++;
    }
    await spool.add(name, [lines]);
  }
}

/** `jsonb` orders keys by their length, which scrubbing changes. */
function sorted(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(sorted);
  const entries = Object.entries(value).sort(([a], [b]) => byText(a, b));
  return Object.fromEntries(entries.map(([key, item]) => [key, sorted(item)]));
}
