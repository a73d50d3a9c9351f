/** ScalaSemantic's raw-runs JSON. Its arms ran apart, so a run's number pairs it with nothing. */
import { z } from 'zod';
import { messageOf } from '../../campaign/errors.ts';
import { MOST_ATTEMPTS } from '../../campaign/spec-limits.ts';
import { plural } from '../../campaign/text.ts';
import { isName, MOST_TOKENS, NAME_RULE, NUMBERS, quoted, refuse, type Run, type Runs } from './run.ts';

export const LEAST_RUNS = 3;
const ARMS = ['without-mcp', 'with-mcp'] as const;

const name = z.string('a name').refine(isName, NAME_RULE);
const text = z.string('text').optional();
const whole = (most: number): z.ZodInt => {
  const rule = `a whole number from 0 to ${most.toLocaleString('en-US')}`;
  return z.int(rule).min(0, rule).max(most, rule);
};
// Strict, because a misspelt cacheTokens would otherwise count as 0.
const runSchema = z.strictObject(
  {
    arm: z.enum(ARMS, ARMS.join(' or ')),
    run: whole(NUMBERS.sample),
    inputTokens: whole(MOST_TOKENS),
    outputTokens: whole(MOST_TOKENS),
    cacheTokens: whole(MOST_TOKENS).nullable().default(0),
    note: text,
  },
  'an object with only arm, run, inputTokens, outputTokens and cacheTokens',
);
const measurementSchema = z.looseObject(
  { id: name, engine: name, model: text, engineVersion: text, runs: z.array(runSchema, 'a list of runs') },
  'an object',
);
const rawSchema = z.object(
  {
    schemaVersion: z.literal(1, '1, the only version that this Steelyard reads'),
    source: z.record(z.string(), z.unknown(), 'an object').optional(),
    measurements: z.array(measurementSchema, 'a list').min(1, 'at least one measurement'),
  },
  'an object with schemaVersion, source and measurements',
);

export function readRaw(file: string, json: string, campaign: string): Runs {
  const { source, measurements } = parseRaw(file, json);
  const seen = new Set<string>();
  const runs = measurements.flatMap((measurement, index) => {
    const where = `${file}, measurements[${index}]`;
    const key = `${measurement.id} on ${measurement.engine}`;
    if (seen.has(key)) refuse(where, 'each id once for an engine', `${key} again`, 'Merge their runs.');
    seen.add(key);
    return runsOf(where, measurement);
  });
  if (runs.length > MOST_ATTEMPTS)
    refuse(file, `at most ${plural(MOST_ATTEMPTS, 'run')}`, 'more', 'Split it.');
  return { name: campaign, baseline: ARMS[0], paired: false, source: source ?? null, runs };
}

function parseRaw(file: string, json: string): z.infer<typeof rawSchema> {
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch (error) {
    const position = /at position (\d+)/.exec(messageOf(error))?.[1];
    const line = position ? `:${json.slice(0, Number(position)).split('\n').length}` : '';
    refuse(
      `${file}${line}`,
      'JSON',
      `"${messageOf(error).replace(/\s+/g, ' ')}"`,
      'Remove any comment or trailing comma.',
    );
  }
  const parsed = rawSchema.safeParse(value, { reportInput: true });
  if (parsed.success) return parsed.data;
  const issue = parsed.error.issues[0]!;
  const input = issue.code === 'unrecognized_keys' ? issue.keys : issue.input;
  const got = typeof input === 'string' ? quoted(input) : (JSON.stringify(input)?.slice(0, 60) ?? 'nothing');
  const where = [file, z.core.toDotPath(issue.path)].filter(Boolean).join(', ');
  return refuse(where, issue.message, got, 'Correct it: docs/import-export.md gives the raw-runs format.');
}

function runsOf(where: string, measurement: z.infer<typeof measurementSchema>): Run[] {
  const { id: task, engine, model, runs, ...details } = measurement;
  for (const arm of ARMS) {
    const count = runs.filter((run) => run.arm === arm).length;
    if (count < LEAST_RUNS) refuse(where, `${LEAST_RUNS} or more ${arm} runs`, `${count}`, 'Add the rest.');
  }
  const seen = new Set<string>();
  return runs.map(({ arm, run, inputTokens, outputTokens, cacheTokens }, index) => {
    const at = `${where}.runs[${index}]`;
    const key = `${arm} run ${run}`;
    if (seen.has(key)) refuse(at, 'each run once', `a duplicate of ${key}`, 'Remove or renumber it.');
    seen.add(key);
    if (cacheTokens !== null && cacheTokens > inputTokens) {
      const fix = 'inputTokens counts all input: add the cache reads to it.';
      refuse(`${at}.cacheTokens`, `at most inputTokens (${inputTokens})`, `${cacheTokens}`, fix);
    }
    return {
      engine,
      task,
      arm,
      sample: run,
      outcome: 'unassessed',
      model,
      cli_version: details.engineVersion,
      input_tokens: inputTokens,
      cached_input_tokens: cacheTokens,
      output_tokens: outputTokens,
      details: index === 0 ? details : undefined,
    };
  });
}
