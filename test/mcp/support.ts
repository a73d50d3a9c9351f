import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { distPath } from '../../activities/host/home.ts';
import { parseReport } from '../../activities/mcp/reports.ts';

export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'steelyard-mcp-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function fixture(fault = '') {
  return { command: process.execPath, args: [join(import.meta.dirname, 'server.mjs'), fault], env: {} };
}

/** The command that an engine would be given, and what that tap has reported so far. */
export function tapOf(server, tools = null) {
  const folder = scratch();
  const [config, file] = [join(folder, 'tap.json'), join(folder, 'reports')];
  writeFileSync(file, '');
  writeFileSync(config, JSON.stringify({ name: 'fix', tools, reports: file, ...server }));
  const lines = () => readFileSync(file, 'utf8').split('\n').slice(0, -1);
  return {
    launch: { command: process.execPath, args: [distPath('sandboxed', 'tap.mjs'), config] },
    folder,
    lines,
    reports: () => lines().map(parseReport),
  };
}
