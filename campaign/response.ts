import type { Failure } from './outcome.ts';
import type { Usage } from './usage.ts';

/** One inference request and what came of it, as the meter saw it. */
export interface MeteredResponse extends Usage {
  /** From 1, in the order that requests arrived. */
  number: number;
  /**
   * `complete`: answered to the end; the arm's usage. `cut`: forwarded, and not answered to the end; spend,
   * but not the arm's usage. `refused`: by the provider or the meter, and free.
   */
  state: 'complete' | 'cut' | 'refused';
  status: number | null;
  failure: Failure | null;
  detail: string | null;
  retry_after_ms: number | null;
  requested_model: string | null;
  /** The model that answered. */
  model: string | null;
  cost_usd: number | null;
  request_bytes: number;
  started_at: string;
  duration_ms: number | null;
}
