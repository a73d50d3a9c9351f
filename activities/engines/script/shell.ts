import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';

/** As JSON, even this many control characters still fit in one string. */
const OUTPUT_MIB = 64;
/** A daemon that the command started may hold its output open for good. */
const DRAIN_MS = 200;

export class Flood extends Error {}

/** Runs a command as an agent's shell tool would: no input, and both streams in the order written. */
export async function runShell(command: string): Promise<{ exit: number; output: string; ms: number }> {
  const started = performance.now();
  const child = spawn('sh', ['-c', `exec 2>&1; ${command}`], { stdio: ['ignore', 'pipe', 'pipe'] });
  const closed = new Promise((resolve) => child.on('close', resolve));
  const chunks: Buffer[] = [];
  let bytes = 0;
  const keep = (chunk: Buffer): void => {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > OUTPUT_MIB * 2 ** 20) {
      child.stdout.destroy();
      child.kill('SIGKILL');
    }
  };
  // A syntax error in the first line comes before the redirection.
  const streams = [child.stdout, child.stderr];
  for (const stream of streams) stream.on('data', keep);

  const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
  const ms = performance.now() - started;
  await Promise.race([closed, sleep(DRAIN_MS)]);
  for (const stream of streams) stream.off('data', keep);
  if (bytes > OUTPUT_MIB * 2 ** 20) throw new Flood(`One step printed more than ${OUTPUT_MIB} MiB`);
  return { exit: code ?? 128 + constants.signals[signal], output: Buffer.concat(chunks).toString(), ms };
}
