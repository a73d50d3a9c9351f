import type { MeteredKind } from '../../campaign/frozen.ts';
import type { Trace } from '../../campaign/trace.ts';
import { claude } from './claude/cli.ts';
import { codex } from './codex/cli.ts';
import type { Cli } from './engine.ts';
import { gemini } from './gemini/cli.ts';

export const CLIS: Record<MeteredKind, Cli> = { codex, claude, gemini };

/** `servers` are the arm's MCP servers, whose names some CLIs run together with a tool's. */
export function readTrace(format: MeteredKind, transcript: Buffer, servers: string[] = []): Trace {
  return CLIS[format].read(transcript, servers);
}
