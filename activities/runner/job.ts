/** Everything that a runner needs, so that it can finish with no worker, Temporal or Postgres. */
import type { Amount, Arm, Limits, MeteredEngine, MeteredKind, Settings } from '../../campaign/frozen.ts';
import type { Price } from '../../campaign/price.ts';
import type { Move } from '../../campaign/script.ts';
import type { Credential } from '../engines/credentials.ts';
import type { View } from '../sandbox/bubblewrap.ts';

export interface MeteredAgent {
  kind: 'metered';
  /** With the arm's model, effort and settings folded in. */
  engine: MeteredEngine;
  command: string[];
  version: string;
  cap: Amount;
  prices: Record<string, Price>;
  answerSchema: Settings | null;
  /** Set in a rehearsal. */
  moves: Move[] | null;
}

export type Agent =
  | MeteredAgent
  | { kind: 'command'; run: string; format: MeteredKind; env: Record<string, string>; price: Price | null }
  | { kind: 'script'; moves: Move[]; warm: boolean; tokenizer: 'chars' | 'o200k_base' };

export interface Job {
  id: string;
  agent: Agent;
  arm: Arm;
  prompt: string;
  limits: Limits;
  view: View;
  cpus: string | null;
  workspace: string;
  armFolder: string | null;
  skillsFolder: string | null;
  programsFolder: string;
  /** Set where a rule needs to know of the first edit. */
  trackedFile: string | null;
  /** By variable name: what stdio servers are given, and the agent can therefore read. */
  serverSecrets: Record<string, string>;
  /** The digests of what could not be copied, just before the launch. */
  fingerprints: Record<string, string>;
}

/** What never enters the sandbox or touches the disk. It reaches the runner in one variable. */
export interface HeldSecrets {
  credential: Credential | null;
  /** By server, the headers that the relay adds. */
  headers: Record<string, Record<string, string>>;
}

export const HELD_SECRETS_VARIABLE = 'STEELYARD_HELD_SECRETS';
