import type { ToolLog } from '../../campaign/run.ts';
import { objectOf } from '../engines/json.ts';
import { parseJson, parseReport } from '../mcp/reports.ts';

export function emptyToolLog(): ToolLog {
  return { commands: [], calls: [], catalogs: {}, failures: [] };
}

/** Adds whole lines from the taps and shims. */
export function addReports(log: ToolLog, lines: string): ToolLog {
  for (const line of lines.split('\n').filter(Boolean)) {
    const { type, name, denied } = objectOf(parseJson(line));
    if (type === 'command' && typeof name === 'string') log.commands.push({ name, denied: denied === true });
    const report = parseReport(line);
    if (report?.type === 'listed') log.catalogs[report.server] = report.catalog;
    if (report?.type === 'call') log.calls.push(report);
    if (report?.type === 'failed') log.failures.push(report);
  }
  return log;
}
