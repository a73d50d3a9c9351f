import { IMPORTED, REHEARSAL } from '../analysis/notes.ts';
import type { ArmSummary, GateResult, Group, Report } from '../analysis/report-schema.ts';
import { dollars, number, percent, UNKNOWN } from '../analysis/wording.ts';
import type { MetricName } from '../campaign/metrics.ts';
import { plural } from '../campaign/text.ts';
import { amount, comparisonBlocks, labelOf } from './comparison-blocks.ts';
import { details, list, paragraph, section, table, type Block } from './document.ts';

const LISTED_IN_BRIEF = 8;
const TOOLS_IN_BRIEF = 30;

export function blocksOf(report: Report, full: boolean): Block[] {
  const { comparisons } = report;
  return [
    ...(report.rehearsal ? [{ kind: 'paragraph', text: REHEARSAL, strong: true } as const] : []),
    { kind: 'paragraph', text: report.verdict, strong: true },
    ...(report.kind === 'imported' ? [paragraph(IMPORTED)] : []),
    ...list(report.notes),
    ...gateBlocks(report.gates),
    ...comparisons.flatMap((comparison) => comparisonBlocks(comparison, comparisons.length === 1, full)),
    ...section(`Arms of ${report.campaign}`, armBlocks(report, full)),
    ...section('Left out', list(some(report.left_out, full ? Infinity : LISTED_IN_BRIEF, leftOutLine))),
    ...section('Tools', list(report.arms.flatMap((arm) => toolLines(arm, full)))),
    ...section('Pins', list(pinLines(report, full))),
  ];
}

function some<Item>(items: Item[], most: number, line: (item: Item) => string): string[] {
  const lines = items.slice(0, most).map(line);
  return items.length > most ? [...lines, `and ${number(items.length - most)} more`] : lines;
}

function gateBlocks(gates: GateResult[]): Block[] {
  const failed = gates.filter((gate) => !gate.passed).length;
  const line = (gate: GateResult): string =>
    `${gate.passed ? 'pass' : 'FAIL'} ${gate.metric} ${gate.rule} ${gate.threshold}: ` +
    `${gate.missing ?? number(gate.value, 2)} (${gate.arm}${gate.arm === gate.baseline ? '' : ` against ${gate.baseline}`} on ${gate.engine})`;
  return section(
    failed > 0 ? `Gates: ${failed} of ${gates.length} failed` : 'Gates: all passed',
    list(gates.map(line)),
  );
}

function score({ outcomes }: Group): string {
  const assessed = outcomes.solved + outcomes.failed;
  return assessed > 0 ? `${number(outcomes.solved)}/${number(assessed)}` : UNKNOWN;
}

function armBlocks({ arms, pins, spend, kind, comparisons }: Report, full: boolean): Block[] {
  const blocks = pins.engines.flatMap(({ engine, headline, estimated }) => {
    const tokens = estimated ? 'est. tokens' : 'tokens';
    const rows = arms
      .filter((arm) => arm.engine === engine)
      .map((arm) => [
        arm.arm,
        score(arm),
        percent(arm.solve_rate_percent),
        number(arm.metrics[headline]?.mean ?? null),
        number(arm.metrics[headline]?.per_solve ?? null),
        dollars(arm.metrics.cost_usd?.per_solve ?? null),
        Object.entries(arm.limit_stops)
          .map(([limit, count]) => `${count} ${limit}`)
          .join(', ') || '0',
      ]);
    return table(
      1,
      [engine, 'solved', 'rate', `mean ${tokens}`, `${tokens}/solve`, 'cost/solve', 'limit stops'],
      rows,
    );
  });
  if (comparisons.some(({ left_out }) => left_out.length > 0)) {
    blocks.push(
      paragraph('These cover every scored attempt, paired or not, so the arms may cover different tasks.'),
    );
  }
  if (kind === 'paid' || kind === 'rehearsal') blocks.push(paragraph(spendLine(spend, kind === 'paid')));
  return full ? [...blocks, ...arms.flatMap(distributions)] : blocks;
}

function spendLine(spend: Report['spend'], paid: boolean): string {
  const total = (
    whole: number | null,
    known: number,
    write: (value: number) => string,
    noun: string,
  ): string => (whole !== null ? write(whole) : known > 0 ? `at least ${write(known)}` : `${noun} unknown`);
  const tokens = total(spend.tokens, spend.known_tokens, (count) => plural(count, 'token'), 'tokens');
  const cost = paid ? total(spend.usd, spend.known_usd, dollars, 'cost') : 'nothing paid';
  return `Spend over ${plural(spend.tries, 'try', 'tries')}, scored or not: ${tokens}, ${cost}.`;
}

function distributions(arm: ArmSummary): Block[] {
  const head = ['runs', 'mean', 'median', 'variance'];
  const rows = ({ metrics }: Group, names: MetricName[]): string[][] =>
    names.flatMap((name) => {
      const found = metrics[name];
      if (!found) return [];
      const variance = number(found.variance, name === 'cost_usd' ? 6 : 1);
      return [
        [
          labelOf(name),
          number(found.runs),
          amount(name, found.mean, 1),
          amount(name, found.median, 1),
          variance,
        ],
      ];
    });
  const byTask = arm.tasks.flatMap((task) =>
    rows(task, ['total_tokens', 'context_tokens']).map(([label, ...figures]) => [
      task.task,
      label!,
      score(task),
      ...figures,
    ]),
  );
  return details(`${arm.arm} on ${arm.engine}`, [
    ...table(1, ['metric', ...head], rows(arm, Object.keys(arm.metrics) as MetricName[])),
    ...table(2, ['task', 'metric', 'solved', ...head], byTask),
  ]);
}

function leftOutLine({ engine, arm, outcome, reason, attempts }: Report['left_out'][number]): string {
  const which = some(attempts, 3, ({ task, sample }) => `${task} sample ${sample}`).join(', ');
  return `${arm} on ${engine}, ${number(attempts.length)} ${outcome}${reason ? `: ${reason}` : ''} (${which})`;
}

function toolLines({ engine, arm, tools }: ArmSummary, full: boolean): string[] {
  if (tools.servers === null && tools.observed === null) return [];
  const names = (all: string[]): string => some(all, full ? Infinity : TOOLS_IN_BRIEF, String).join(', ');
  const servers = tools.servers?.map(
    ({ name, tools: subset }) => `${name} (${subset ? names(subset) : 'all tools'})`,
  );
  const parts = [
    servers && (servers.length > 0 ? `MCP ${servers.join(', ')}` : 'no MCP server'),
    tools.hosted.length > 0 && `hosted ${names(tools.hosted)}`,
    tools.denied_commands.length > 0 && `denied ${names(tools.denied_commands)}`,
    tools.observed && `seen with ${names(tools.observed) || 'no tools'}`,
  ].filter(Boolean);
  const catalogs = Object.entries(tools.catalogs).map(
    ([server, catalog]) => `${arm} on ${engine}, catalog of ${server}: ${catalogFacts(catalog, full)}`,
  );
  return [`${arm} on ${engine}: ${parts.join('; ')}`, ...catalogs];
}

/** The server's whole list, then the part that the agent was offered. Bytes, because they aren't usage. */
function catalogFacts(catalog: unknown, full: boolean): string {
  const { tools, bytes, offered } = (catalog ?? {}) as { tools?: number; bytes?: number; offered?: unknown };
  const size =
    full || tools === undefined
      ? facts(catalog)
      : `${plural(tools, 'tool')} in ${plural(bytes ?? 0, 'byte')}`;
  return offered ? `${size}; offered ${catalogFacts(offered, full)}` : size;
}

/** The plain values of a receipt. */
function facts(receipt: unknown): string {
  if (typeof receipt !== 'object' || receipt === null) return String(receipt);
  return Object.entries(receipt)
    .filter(([, value]) => typeof value !== 'object')
    .map(([key, value]) => `${key} ${value}`)
    .join(', ');
}

function pinLines({ pins }: Report, full: boolean): string[] {
  const engines = pins.engines.flatMap(({ engine, kind, tokenizer, cli_versions: versions, arms }) => {
    const models = arms.flatMap(({ model, effort, answered_by: answered }) => {
      const name = answered.join(' and ') || model;
      return name ? [`model ${name}${effort ? ` at ${effort} effort` : ''}`] : [];
    });
    const parts = [
      [kind, ...versions].filter(Boolean).join(' '),
      tokenizer && `tokenizer ${tokenizer}`,
      ...new Set(models),
    ];
    const prints = arms
      .filter(({ fingerprints }) => fingerprints.length > 0)
      .map(({ arm, fingerprints }) => {
        const digests = some(fingerprints, full ? Infinity : 3, (digest) =>
          full ? digest : digest.slice(0, 12),
        );
        return `fingerprint of ${arm} on ${engine}: ${digests.join(', ')}`;
      });
    const known = parts.filter(Boolean).join(', ');
    return [`engine ${engine}${known ? `: ${known}` : ''}`, ...prints];
  });
  return [
    ...some(
      pins.corpora,
      full ? Infinity : LISTED_IN_BRIEF,
      ({ repo, sha }) => `corpus ${repo ? `${repo} at ` : ''}${sha}`,
    ),
    ...engines,
    ...(pins.source ? [`source: ${facts(pins.source)}`] : []),
    `Steelyard ${pins.steelyard_version}${pins.sandbox ? `, sandbox ${pins.sandbox}` : ''}`,
  ];
}
