/** What the HTML report shows beyond the figures. It is bounded, however large the campaign. */
import type { Outcome } from '../campaign/outcome.ts';
import type { Event } from '../campaign/trace.ts';

export interface Evidence {
  growths: Growth[];
  pairs: PairEvidence[];
  /** The pairs that have a transcript, of which `pairs` is a choice. */
  available_pairs: number;
}

export interface Growth {
  engine: string;
  arm: string;
  /** For each scored attempt, the input of each complete response from its main model. */
  input_tokens: (number | null)[][];
  /** The bounds, where one was reached. */
  cut: { attempts: number; responses: number } | null;
}

export interface PairEvidence {
  engine: string;
  task: string;
  sample: number;
  /** The baseline, then the arm. An attempt with nothing to compare stands alone. */
  sides: Side[];
}

export interface Side {
  arm: string;
  outcome: Outcome;
  steps: Step[];
  /** The transcript goes on past the last step that was read. */
  unread: boolean;
  patch: Excerpt | null;
  verifier_log: Excerpt | null;
  answer_log: Excerpt | null;
}

export interface Step {
  /** From 1. A gap in the numbers is a run of steps left out. */
  number: number;
  kind: Event['kind'];
  /** The message, the command, or the tool and its arguments. */
  text: Excerpt;
  result: { ok: boolean | null; output: Excerpt; output_bytes: number } | null;
}

/** A text, less `cut_bytes` from between its head and its tail. */
export interface Excerpt {
  head: string;
  cut_bytes: number;
  tail: string;
}
