import type { AnswerCheck } from '../../campaign/frozen.ts';
import { parseJson } from '../mcp/reports.ts';

/** Why an answer doesn't pass the checks that need no script. */
export async function answerProblems(check: AnswerCheck, answer: string): Promise<string[]> {
  const problems: string[] = [];
  if (check.equals !== null && answer.trim() !== check.equals.trim())
    problems.push(`the answer isn't exactly ${JSON.stringify(check.equals)}`);
  for (const fact of check.includes)
    if (!states(answer, fact)) problems.push(`the answer lacks ${JSON.stringify(fact)}`);
  for (const fact of check.excludes)
    if (states(answer, fact)) problems.push(`the answer has ${JSON.stringify(fact)}`);
  if (check.schema) {
    const value = parseJson(answer.trim().replace(/^```\w*\n(.*)\n```$/s, '$1'));
    const fits = (await import('../../campaign/spec-answer.ts')).compileAnswerSchema(check.schema);
    if (value === undefined) problems.push("the answer isn't JSON");
    else if (!fits(value))
      problems.push(`the answer${fits.errors![0]!.instancePath} ${fits.errors![0]!.message}`);
  }
  if (answer.trim() === '' && problems.length === 0) problems.push('there is no answer');
  return problems;
}

/** Whole words and numbers in any case, so that `4` isn't found in `42`, `-4` or `0.4`. */
function states(answer: string, fact: string): boolean {
  const words = fact
    .trim()
    .replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')
    .replace(/\s+/g, '\\s+');
  const before = /^\d/.test(fact.trim())
    ? '(?<!\\w|\\d\\.|(?<!\\w)-)'
    : /^\w/.test(fact.trim())
      ? '(?<!\\w)'
      : '';
  const after = /\d$/.test(fact.trim()) ? '(?!\\w|\\.\\d)' : /\w$/.test(fact.trim()) ? '(?!\\w)' : '';
  return new RegExp(before + words + after, 'i').test(answer);
}
