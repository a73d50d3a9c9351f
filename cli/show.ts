import { InputError } from '../campaign/errors.ts';
import { plain } from '../campaign/text.ts';
import { textOf, type Event } from '../campaign/trace.ts';
import { findAttempts, promptOf, readTry, type AttemptRow, type TryEvidence } from '../db/attempt.ts';
import { getCampaign } from '../db/campaigns.ts';
import type { Sql } from '../db/ledger.ts';
import { withLedger } from '../worker/services.ts';
import { print, type Define } from './command.ts';
import { parseCount } from './selection.ts';

interface Options extends Partial<Pick<AttemptRow, 'engine' | 'task' | 'arm' | 'sample'>> {
  try?: number;
  full?: boolean;
  artifact?: string;
}

const SHOWN = ['events', 'patch', 'verifier.log', 'answer.log'];
const LISTED = 20;
const LINES = { step: 8, section: 200 };
const USAGE = /_tokens$|_usd$|_ms$|_bytes$|^model$/;

const define: Define = (command) =>
  command
    .argument('<name>', 'the campaign')
    .option('--task <task>')
    .option('--arm <arm>')
    .option('--engine <engine>')
    .option('--sample <number>', 'counting from 1', parseCount)
    .option('--try <number>', 'default: the last', parseCount)
    .option('--full', "don't shorten long output")
    .option('--artifact <name>', 'print only these bytes: patch, transcript, events, stderr or verifier.log')
    .action((name: string, options: Options) => withLedger((ledger) => show(ledger, name, options)));

export default define;

async function show(sql: Sql, name: string, options: Options): Promise<void> {
  await getCampaign(sql, name);
  const matches = await findAttempts(sql, name, options, LISTED + 1);
  const [attempt] = matches;
  if (!attempt || matches.length > 1) {
    const choices = attempt ? matches : await findAttempts(sql, name, {}, LISTED + 1);
    const lines = choices.slice(0, LISTED).map((one) => `  ${flagsOf(one)}  (${one.outcome})`);
    const more = choices.length > LISTED ? ['  …'] : [];
    throw new InputError(
      [
        `Expected one attempt of ${name}, and ${attempt ? 'several' : 'none'} match. Choose:`,
        ...lines,
        ...more,
      ].join('\n'),
    );
  }
  const number = options.try ?? attempt.tries;
  const evidence = await readTry(
    sql,
    name,
    attempt,
    number,
    options.artifact === undefined ? SHOWN : [options.artifact],
  );
  if (!evidence && options.try)
    throw new InputError(`Expected a try from 1 to ${attempt.tries}, and got ${number}.`);

  if (options.artifact !== undefined) {
    const bytes = evidence?.artifacts[options.artifact];
    if (!bytes)
      throw new InputError(
        `This try has no ${options.artifact}. It has: ${Object.keys(evidence?.artifacts ?? {}).join(', ') || 'nothing'}.`,
      );
    return void process.stdout.write(process.stdout.isTTY ? plain(bytes.toString()) : bytes);
  }
  const { outcome, reason } = evidence && options.try ? evidence.columns : attempt;
  const head = `${name} ${flagsOf(attempt)}, try ${number} of ${attempt.tries}: ${outcome}${reason ? ` (${reason})` : ''}`;
  const sections = {
    Prompt: await promptOf(sql, name, attempt.task),
    ...(evidence && sectionsOf(evidence, options.full)),
  };
  const shown = Object.entries(sections).flatMap(([title, text]) =>
    text ? `${title}\n${indent(text)}` : [],
  );
  print(plain([head, ...shown].join('\n\n')));
}

function sectionsOf(
  { columns, issues, receipts, artifacts }: TryEvidence,
  full = false,
): Record<string, string | undefined> {
  const shorten = (text: string | undefined, most: number): string | undefined =>
    full || !text ? text : shortened(text, most);
  const events = JSON.parse(artifacts.events?.toString() ?? '[]') as Event[];
  const steps = events.map((event, index) => {
    if (event.kind === 'message') return `${index + 1}. says: ${event.text}`;
    const call = `${event.kind === 'command' ? '$ ' : ''}${textOf(event)}`;
    const result =
      event.ok === null ? 'no result' : `${event.ok ? 'ok' : 'failed'}, ${event.output_bytes} bytes`;
    return `${index + 1}. ${shorten(call, LINES.step)}  [${result}]\n${indent(shorten(event.output, LINES.step) ?? '')}`.trimEnd();
  });
  return {
    Steps: steps.join('\n'),
    Patch: artifacts.patch && (shorten(artifacts.patch.toString(), LINES.section) || '(no change)'),
    'Verifier log': shorten(artifacts['verifier.log']?.toString(), LINES.section),
    'Answer log': shorten(artifacts['answer.log']?.toString(), LINES.section),
    Usage: Object.entries(columns)
      .filter(([key]) => USAGE.test(key))
      .map(
        ([key, value]) =>
          `${key.padEnd(22)} ${typeof value === 'number' ? Number(value.toFixed(key.endsWith('_usd') ? 6 : 0)) : (value ?? 'unknown')}`,
      )
      .join('\n'),
    Issues: issues.map(({ stage, reason, effect }) => `${effect} (${stage}): ${reason}`).join('\n') || 'none',
    Receipts: shorten(
      Object.entries(receipts)
        .map(([kind, receipt]) => `${kind}: ${JSON.stringify(receipt)}`)
        .join('\n'),
      LINES.section,
    ),
  };
}

function shortened(text: string, most: number): string {
  const lines = text
    .trimEnd()
    .split('\n')
    .map((line) => (line.length > 400 ? `${line.slice(0, 400)}…` : line));
  if (lines.length <= most + 1) return lines.join('\n');
  return [
    ...lines.slice(0, most / 2),
    `… ${lines.length - most} more lines; --full shows them`,
    ...lines.slice(-most / 2),
  ].join('\n');
}

function flagsOf({ engine, task, arm, sample }: AttemptRow): string {
  return `--engine ${engine} --task ${task} --arm ${arm} --sample ${sample}`;
}

function indent(text: string): string {
  return text.trimEnd().replace(/^/gm, '  ');
}
