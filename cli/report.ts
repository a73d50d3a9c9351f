import { readFile, writeFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { Option, type Command } from 'commander';
import type { Report } from '../analysis/report-schema.ts';
import { summarize } from '../analysis/summary.ts';
import { InputError, messageOf } from '../campaign/errors.ts';
import { unfinished } from '../campaign/progress.ts';
import { plural } from '../campaign/text.ts';
import type { Ledger } from '../db/ledger.ts';
import { readResults, type Results } from '../db/results.ts';
import type { TextFormat } from '../report/drift.ts';
import { renderText } from '../report/text.ts';
import { withLedger } from '../worker/services.ts';
import { EXIT, print, say, type ExitCode } from './command.ts';

const FORMATS = ['text', 'md', 'json', 'csv', 'html'] as const;

interface Options {
  format?: (typeof FORMATS)[number];
  full?: boolean;
  baseline?: string;
  arm?: string;
  output?: string;
  check?: string;
}

export default function define(command: Command): void {
  command
    .argument('<name>', 'the campaign')
    .addOption(
      new Option('--format <format>', "default: by the file's extension, else text").choices(FORMATS),
    )
    .option('--full', 'in the terminal, print every figure')
    .option('--baseline <arm>', 'compare against this arm')
    .option('--arm <arm>', 'compare only this arm')
    .option('-o, --output <file>', 'write to this file')
    .addOption(new Option('--check <file>', 'fail if this saved report has drifted').conflicts('output'))
    .action(async (name: string, options: Options) => {
      process.exitCode = await withLedger((ledger) => printReport(ledger, name, options));
    });
}

export async function printReport(ledger: Ledger, name: string, options: Options = {}): Promise<ExitCode> {
  const { output, check, baseline, arm } = options;
  const extension = extname(output ?? check ?? '')
    .slice(1)
    .toLowerCase();
  const format = options.format ?? FORMATS.find((one) => one === extension) ?? 'text';
  const results = await readResults(ledger, name);
  const report = summarize(results, { baseline, arm, brief: format === 'text' && !options.full });
  const failed = report.gates.filter((gate) => !gate.passed).length;
  if (failed > 0 && (output ?? check) !== undefined)
    say(`${failed} of ${plural(report.gates.length, 'gate')} failed.`);
  if (check !== undefined) {
    if (format === 'html') throw new InputError('--check reads md, json, csv or text reports, not html.');
    const drifted = await hasDrifted(check, report, await render(report, format, options.full), format);
    return drifted && exitCodeOf(report) === EXIT.done ? EXIT.gateFailed : exitCodeOf(report);
  }
  const text = await (format === 'html'
    ? renderPage(ledger, report, results)
    : render(report, format, options.full));
  if (output === undefined) print(text);
  else await writeFile(output, text).catch(refuse(`Can't write the report to ${output}`));
  return exitCodeOf(report);
}

function exitCodeOf(report: Report): ExitCode {
  if (unfinished(report.outcomes) > 0) return EXIT.unfinished;
  return report.gates.every((gate) => gate.passed) ? EXIT.done : EXIT.gateFailed;
}

async function renderPage(ledger: Ledger, report: Report, results: Results): Promise<string> {
  const { readEvidence } = await import('../db/evidence.ts');
  const { renderHtml } = await import('../report/html/page.ts');
  return renderHtml(report, results, await readEvidence(ledger, report.campaign, report));
}

async function render(report: Report, format: TextFormat, full?: boolean): Promise<string> {
  switch (format) {
    case 'text':
      return renderText(report, full);
    case 'md':
      return (await import('../report/markdown.ts')).renderMarkdown(report);
    case 'json':
      return (await import('../report/json.ts')).renderJson(report);
    case 'csv':
      return (await import('../report/csv.ts')).renderCsv(report);
  }
}

async function hasDrifted(file: string, report: Report, text: string, format: TextFormat): Promise<boolean> {
  const saved = await readFile(file).catch(refuse(`Can't read the saved report ${file}`));
  const { driftOf } = await import('../report/drift.ts');
  const differences = driftOf(saved, text, format, report.kind === 'scripted' || report.rehearsal);
  if (differences.length === 0) say(`${file} matches ${report.campaign}.`);
  else print(`${differences.join('\n')}\n`);
  if (differences.length > 0)
    say(`${file} has drifted from ${report.campaign}. Write it again with --output.`);
  return differences.length > 0;
}

function refuse(what: string): (error: unknown) => never {
  return (error) => {
    throw new InputError(`${what}: ${messageOf(error)}`);
  };
}
