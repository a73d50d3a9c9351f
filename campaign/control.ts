/** What Temporal carries: names and ids, never commands, transcripts or secrets. */
export const TASK_QUEUE = 'steelyard';

/** Each home also polls a queue of its own, which keeps a block on one host. */
export function queueOf(host: string): string {
  return `steelyard-${host}`;
}

export interface Changes {
  budget?: { usd?: number; tokens?: number };
  concurrency?: number;
}

export interface ResumeOptions extends Changes {
  /** Run `invalid` attempts again. */
  invalid?: boolean;
  /** The new total. */
  samples?: number;
  /** Give up the tries of hosts that are gone. They may be paid for twice. */
  abandon_host?: boolean;
}

export type Action = 'pause' | 'resume' | 'cancel' | 'set';

/** `follow` drives a campaign as the ledger has it, without resuming anything. */
export type CampaignInput =
  | { file: string; rehearse?: boolean; name?: string }
  | ({ name: string } & ResumeOptions)
  | { follow: string };

export interface OpenBlock {
  id: number;
  host: string;
}
