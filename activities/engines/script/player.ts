/** `node player.mjs CONFIG`, in the sandbox's workspace: the `script` engine's stand-in for an agent CLI. */
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { messageOf } from '../../../campaign/errors.ts';
import type { Move } from '../../../campaign/script.ts';
import type { Server } from './client.ts';
import type { PlayerConfig, PlayerRecord } from './records.ts';
import { Flood, runShell } from './shell.ts';

export type { PlayerConfig };

const config = JSON.parse(readFileSync(process.argv[2]!, 'utf8')) as PlayerConfig;
const servers = new Map<string, Server>();

try {
  await Promise.all(Object.entries(config.mcp).map(([name, tap]) => start(name, tap)));
  for (const server of Object.keys(config.mcp)) {
    const { instructions, tools } = servers.get(server)!;
    await print({ type: 'server', server, instructions, tools });
  }
  // The solution waits for the measured pass, which must find the same faults as a cold one.
  if (config.warm) for (const move of config.moves) if (!move.applies) await play(move);
  for (const move of config.moves) {
    await print(await play(move));
    if (!('answer' in move)) await sleep(config.pause_ms);
  }
  await print({ type: 'finished' });
} catch (error) {
  await print({ type: error instanceof Flood ? 'flooded' : 'broken', detail: messageOf(error) });
  process.exitCode = 1;
}
await Promise.all([...servers.values()].map((server) => server.close()));
// A daemon may still hold a step's output open.
process.exit();

async function start(name: string, tap: PlayerConfig['mcp'][string]): Promise<void> {
  const { connect } = await import('./client.ts');
  servers.set(name, await connect(name, tap));
}

async function play(move: Move): Promise<PlayerRecord> {
  if ('answer' in move) return { type: 'answer', text: move.answer };
  if ('shell' in move) {
    const { exit, ms, output: raw } = await runShell(move.shell);
    const output = stripVTControlCharacters(raw);
    const unmet = lacking(move.expect, output);
    if ((move.exit ?? exit) !== exit) unmet.push(`expected exit code ${move.exit}, got ${exit}`);
    return { type: 'shell', command: move.shell, exit, output, ms, unmet };
  }
  const dot = move.tool.indexOf('.');
  const [server, tool] = [move.tool.slice(0, dot), move.tool.slice(dot + 1)];
  if (!servers.get(server)?.tools.some(({ name }) => name === tool)) {
    throw new Error(`The script calls ${move.tool}, which this arm is not offered`);
  }
  const { ok, output, ms } = await servers.get(server)!.call(tool, move.args);
  const unmet = lacking(move.expect, output);
  if (move.fails === ok) unmet.push(`expected the call to ${ok ? 'fail' : 'succeed'}`);
  return { type: 'tool', server, tool, args: move.args, ok, output, ms, unmet };
}

function lacking(expected: string | undefined, output: string): string[] {
  return output.includes(expected ?? '') ? [] : [`expected ${JSON.stringify(expected)} in the output`];
}

function print(record: PlayerRecord): Promise<unknown> {
  return new Promise((resolve) => process.stdout.write(`${JSON.stringify(record)}\n`, resolve));
}
