/** What the ledger holds about one campaign: the only input of a report. Rows come in any order. */
import type { Frozen } from '../campaign/frozen.ts';
import type { Outcome } from '../campaign/outcome.ts';
import type { State } from '../campaign/progress.ts';
import type { Usage } from '../campaign/usage.ts';
import type { Stop } from './report-schema.ts';

export interface CampaignRow {
  name: string;
  kind: 'paid' | 'rehearsal' | 'scripted' | 'imported';
  /** Null for runs recorded elsewhere. */
  frozen: Frozen | null;
  baseline: string;
  paired: boolean;
  source: unknown;
  steelyard_version: string;
  state: State;
  samples: number;
  exploratory: string[];
  stopped: Stop | null;
  grading: number;
}

/** A row of the `attempts` view, less its texts, its clock times and the columns that follow from others. */
export interface Attempt extends Usage {
  engine: string;
  task: string;
  arm: string;
  sample: number;
  position: number | null;
  outcome: Outcome;
  reason: string | null;
  tries: number;
  host: string | null;
  model: string | null;
  cli_version: string | null;
  fingerprint: string | null;
  stopped_by: string | null;
  cost_usd: number | null;
  cli_total_tokens: number | null;
  visible_bytes: number | null;
  tool_tokens: number | null;
  context_tokens: number | null;
  responses: number | null;
  messages: number | null;
  tool_calls: number | null;
  command_output_bytes: number | null;
  mcp_output_bytes: number | null;
  changed_paths: number | null;
  patch_bytes: number | null;
  agent_ms: number | null;
  cpu_ms: number | null;
  peak_memory_bytes: number | null;
}

/** Over every try, scored or not. A total with an unknown part is null. */
export interface Spend {
  tries: number;
  tokens: number | null;
  usd: number | null;
  /** Tries whose tokens are unknown. */
  unknown_tries: number;
  /** The part of each total that is known. */
  known_tokens: number;
  known_usd: number;
}

/** From the receipts of the first scored attempt of one engine and arm. */
export interface Observed {
  engine: string;
  arm: string;
  tools: string[] | null;
  /** By server. */
  catalogs: Record<string, unknown> | null;
}

export interface Results {
  campaign: CampaignRow;
  attempts: Attempt[];
  spend: Spend;
  observed: Observed[];
}
