/** What a bundle's files hold. A change that an older Steelyard would misread needs a new `FORMAT`. */
import { z } from 'zod';
import type { Frozen } from '../../campaign/frozen.ts';
import { OUTCOMES } from '../../campaign/outcome.ts';
import { FIGURES, isName } from '../runs/run.ts';

export const FORMAT = 1;
export const CAMPAIGN_FILE = 'campaign.json';
export const ATTEMPTS = 'attempts/';
export const INPUTS = 'inputs/';

const count = z.int().min(0);
const amount = z.number().min(0);
const text = z.string().nullable();
const name = z.string().refine(isName);

/** The columns of a campaign that travel. Its state can't be `running`: nothing would ever move it on. */
export const campaignSchema = z.object({
  name,
  kind: z.enum(['paid', 'rehearsal', 'scripted', 'imported']),
  state: z.enum(['paused', 'cancelled', 'halted', 'finished']),
  reason: text,
  baseline: name,
  paired: z.boolean(),
  samples: count,
  concurrency: count,
  budget_usd: amount.nullable(),
  budget_tokens: count.nullable(),
  charged_usd: amount,
  charged_tokens: count,
  exploratory: z.array(z.string()),
  looked_round: count,
  stopped: z.looseObject({ round: count, reason: z.string() }).nullable(),
  grading: count,
  steelyard_version: z.string(),
  created_at: z.string(),
  source: z.unknown(),
  frozen: z.custom<Frozen | null>((value) => typeof value === 'object'),
});
export type Campaign = z.infer<typeof campaignSchema>;

/** Postgres checks these against its own columns. */
const rows = z.array(z.record(z.string(), z.unknown()));
const artifact = z.object({ grading: count, name: z.string().regex(/^[\w.-]{1,64}$/) });
export type Artifact = z.infer<typeof artifact>;

const trySchema = z.looseObject({
  ...Object.fromEntries(Object.keys(FIGURES).map((figure) => [figure, amount.nullable()])),
  number: count,
  host: text,
  reason: text,
  evidence: z.strictObject({ responses: rows, issues: rows, receipts: rows, verdicts: rows }),
  artifacts: z.array(artifact),
});

export const attemptSchema = z.object({
  engine: name,
  task: name,
  sample: count,
  arm: name,
  position: count.nullable(),
  outcome: z.enum(OUTCOMES),
  reason: text,
  try: count.nullable(),
  tries: z.array(trySchema),
});
export type BundledAttempt = z.infer<typeof attemptSchema>;

export function numbered(index: number): string {
  return String(index + 1).padStart(6, '0');
}

/** `attempt` is the attempt's index among all the lines of `attempts/`. */
export function artifactPath(attempt: number, tryNumber: number, { grading, name }: Artifact): string {
  return `artifacts/${numbered(attempt)}/try-${tryNumber}/${grading === 0 ? 'run' : `grading-${grading}`}/${name}`;
}
