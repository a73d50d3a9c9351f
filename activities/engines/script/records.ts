import { z } from 'zod';
import type { Move } from '../../../campaign/script.ts';

export interface PlayerConfig {
  moves: Move[];
  /** The taps. */
  mcp: Record<string, { command: string; args: string[] }>;
  /** Play the moves once unmeasured first. */
  warm: boolean;
  /** A rest after each result, in which the runner can look at the workspace. It is not measured. */
  pause_ms: number;
}

const result = { output: z.string(), ms: z.number().nonnegative(), unmet: z.array(z.string()) };

/** One line of the player's transcript. */
export const recordSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('server'),
    server: z.string(),
    instructions: z.string().optional(),
    tools: z.array(
      z.object({ name: z.string(), description: z.string().optional(), inputSchema: z.unknown() }),
    ),
  }),
  z.object({ type: z.literal('shell'), command: z.string(), exit: z.int(), ...result }),
  z.object({
    type: z.literal('tool'),
    server: z.string(),
    tool: z.string(),
    args: z.unknown(),
    ok: z.boolean(),
    ...result,
  }),
  z.object({ type: z.literal('answer'), text: z.string() }),
  /** The last line is one of these three. */
  z.object({ type: z.literal('finished') }),
  z.object({ type: z.literal('flooded'), detail: z.string() }),
  z.object({ type: z.literal('broken'), detail: z.string() }),
]);
export type PlayerRecord = z.infer<typeof recordSchema>;
