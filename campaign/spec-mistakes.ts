import type { z } from 'zod';
import { isHolder, listed, shown, suggest, type Place } from './spec-place.ts';

type Issue = z.core.$ZodIssue;
interface Finding {
  place: Place;
  issue: Issue;
}

const TYPES: Record<string, string> = {
  string: 'expected text. Put it in quotes.',
  number: 'expected a number. Write digits, without quotes or a unit.',
  int: 'expected a whole number. Round it.',
  boolean: 'expected true or false. Write one of them, without quotes.',
  array: 'expected a list. Write it as [a, b].',
  object: 'expected a mapping. Write it as { key: value }.',
  record: 'expected a mapping. Write it as { key: value }.',
};

/** Notes every way in which the value breaks the schema, after mending what YAML misread. */
export function checkShape(schema: z.ZodType, root: Place): void {
  for (;;) {
    const issues = schema.safeParse(root.value, { error: expectation }).error?.issues ?? [];
    const findings = issues.flatMap((issue) => locate(root, issue));
    // A mend never undoes another, so this ends.
    if (findings.filter(mend).length === 0) return findings.forEach(report);
  }
}

/** Where text is wanted, `1.10` and `1e5` mean what was typed. Where a mapping is, nothing is an empty one. */
function mend({ place, issue }: Finding): boolean {
  if (issue.code !== 'invalid_type') return false;
  const written = place.spot?.written;
  if (issue.expected === 'string' && written !== undefined) place.value = written;
  else if (['object', 'record'].includes(issue.expected) && place.value === null) place.value = {};
  else return false;
  return true;
}

/** Follows a union into the branch that the user meant. */
function locate(base: Place, issue: Issue): Finding[] {
  const place = base.in(...issue.path);
  if (issue.code !== 'invalid_union' || issue.errors.length === 0) return [{ place, issue }];
  const fitting = issue.errors.filter((branch) => !branch.some(isWrongType));
  const missing = (branch: Issue[]): string[] =>
    branch.flatMap(({ path }) => (path[0] && place.in(path[0]).value === undefined ? String(path[0]) : []));
  const meant =
    fitting.length > 1
      ? fitting.filter((branch) => missing(branch).length === 0).sort((a, b) => a.length - b.length)[0]
      : (fitting[0] ?? issue.errors[0]);
  if (meant) return meant.flatMap((inner) => locate(place, inner));
  const keys = fitting.flatMap(missing);
  const advice = suggest(place.keys[0] ?? '?', keys, 'Add one.');
  const message = `expected one of the keys ${listed(keys)}, got ${listed(place.keys)}. ${advice}`;
  return [{ place, issue: { ...issue, message } }];
}

function isWrongType(issue: Issue): boolean {
  return issue.code === 'invalid_type' && issue.path.length === 0;
}

/** The message where the schema has none: what was expected, then what to do. `report` adds what came. */
function expectation(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type':
      return issue.input === null
        ? TYPES[issue.expected]?.replace(/\. .*/, '. Fill it in.')
        : TYPES[issue.expected];
    case 'invalid_value': {
      const values = issue.values.map(String);
      return `expected ${values.join(' or ')}. ${suggest(String(issue.input), values, 'Choose one.')}`;
    }
    case 'too_small':
      if (issue.origin === 'string') return 'expected some text. Fill it in.';
      if (issue.origin === 'array') return `expected a list of at least ${issue.minimum}. Add an item.`;
      return `expected ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}. Raise it.`;
    case 'too_big':
      return `expected ${issue.inclusive ? 'at most' : 'less than'} ${issue.maximum}. Lower it.`;
    case 'invalid_format':
      return `expected text that matches ${issue.pattern ?? issue.format}. Correct it.`;
    case 'unrecognized_keys':
      // Only here is the schema at hand, so the known keys travel to `report` as the message.
      return `Expected one of ${Object.keys((issue.inst as z.ZodObject).shape).join(', ')}`;
    default:
      return undefined;
  }
}

function report({ place, issue }: Finding): void {
  if (issue.code === 'unrecognized_keys') {
    const known = issue.message.replace(/^Expected one of |, got .*/gs, '').split(', ');
    for (const key of issue.keys) {
      const advice = suggest(key, known, `Expected one of ${known.join(', ')}. Remove or move it.`);
      place.in(key).fault(`unknown key. ${advice}`);
    }
  } else if (issue.code === 'invalid_key') {
    place.fault(withValue(issue.issues[0]!.message, place.key));
  } else if (place.value === undefined && isHolder(place.parent?.value) && issue.code !== 'custom') {
    place.fault(`${issue.message.split('. ')[0]}, got nothing. Add the key "${place.key}".`);
  } else {
    place.fault(withValue(issue.message, place.value));
  }
}

/** A message that already says what came is left alone: some must not repeat a secret. */
function withValue(message: string, value: unknown): string {
  if (/\bgot\b/i.test(message)) return message;
  return message.replace(/\.(?= [A-Z])|\.?$/, () => `, got ${shown(value)}.`);
}
