import type { Report } from '../analysis/report-schema.ts';
import { plain } from '../campaign/text.ts';

// Indentation would double the size of a report that only programs will read.
const MOST_TASK_ROWS_INDENTED = 2000;

export function renderJson(report: Report): string {
  const rows = report.arms.reduce((all, arm) => all + arm.tasks.length, 0);
  // The escapes of `plain` are JSON's too, so the strings keep their values.
  return `${plain(JSON.stringify(report, null, rows > MOST_TASK_ROWS_INDENTED ? 0 : 2))}\n`;
}
