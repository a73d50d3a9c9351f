/** What the runner observed of one try. */
import type { Failure, Limit } from './outcome.ts';

/** Why Steelyard ended a command. The first reason wins. */
export type Stop =
  | { limit: Limit }
  | { failure: Failure; detail: string }
  | { cause: 'cancelled' | 'host_memory' | 'full_disk' }
  | { cause: 'server' | 'setup'; detail: string };

export interface Resources {
  wall_ms: number;
  /** Less the time spent waiting out a provider's refusals. */
  own_ms: number;
  cpu_ms: number | null;
  peak_memory_bytes: number | null;
  peak_processes: number | null;
  sampled: string;
}

export interface RunResult {
  started_at: string;
  ended_at: string;
  exit_code: number | null;
  stop: Stop | null;
  /** Null where the command never started. */
  resources: Resources | null;
  survivors: number;
  /** How much of the transcript had arrived when a tracked file was first seen changed. */
  first_edit_at_byte: number | null;
}

/** What the shims and the taps reported. */
export interface ToolLog {
  commands: { name: string; denied: boolean }[];
  calls: { server: string; tool: string }[];
  /** By server, for those that started. */
  catalogs: Record<string, unknown>;
  failures: { server: string; reason: string }[];
}
