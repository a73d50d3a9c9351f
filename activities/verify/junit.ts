import { XMLParser } from 'fast-xml-parser';

interface Node {
  name?: string;
  classname?: string;
  status?: string;
  testcase?: Node[];
  testsuite?: Node[];
  testsuites?: Node[];
}

const MOST_PROBLEMS = 10;
const NOT_PASSED = ['failure', 'error', 'skipped'];
const parser = new XMLParser({
  ignoreAttributes: (name) => !['name', 'classname', 'status'].includes(name),
  attributeNamePrefix: '',
  htmlEntities: true,
  // Logs can be long, and full of entities.
  stopNodes: ['*.system-out', '*.system-err', ...NOT_PASSED.map((tag) => `*.${tag}`)],
  processEntities: { maxTotalExpansions: Infinity, maxExpandedLength: Infinity },
  isArray: (tag, _path, _leaf, isAttribute) => !isAttribute && tag.startsWith('test'),
});

/** Why a JUnit report doesn't show the named tests passing. With none named, at least one must have run. */
export function junitProblems(xml: string, named: string[]): string[] {
  const cases = casesOf(xml);
  if (named.length === 0) {
    if (cases.some((test) => 'failure' in test || 'error' in test)) return ['the JUnit report has failures'];
    return cases.some(passed) ? [] : ['the JUnit report shows no test that passed'];
  }
  const results = resultsOf(cases, (test) => [test.name ?? '', fullName(test)]);
  const some =
    cases
      .slice(0, 5)
      .map((test) => `"${fullName(test)}"`)
      .join(', ') || 'no test';
  return named
    .filter((name) => !results.get(name))
    .slice(0, MOST_PROBLEMS)
    .map(
      (name) => `test "${name}" ${results.has(name) ? "didn't pass" : `didn't run; the report has ${some}`}`,
    );
}

export function passedTests(xml: string): string[] {
  return [...resultsOf(casesOf(xml), (test) => [fullName(test)])].flatMap(([name, ok]) => (ok ? name : []));
}

/** A name has passed only if every case of that name has. */
function resultsOf(cases: Node[], namesOf: (test: Node) => string[]): Map<string, boolean> {
  const results = new Map<string, boolean>();
  for (const test of cases)
    for (const name of namesOf(test)) results.set(name, (results.get(name) ?? true) && passed(test));
  return results;
}

function passed(test: Node): boolean {
  return (
    !NOT_PASSED.some((tag) => tag in test) && !/^(notrun|disabled|skip|fail|error)/i.test(test.status ?? '')
  );
}

function fullName({ classname, name = '' }: Node): string {
  return classname ? `${classname}.${name}` : name;
}

/** What isn't XML shows no test. No runner declares entities, and they could expand without end. */
function casesOf(xml: string): Node[] {
  try {
    return /<!ENTITY|<test/.exec(xml)?.[0] === '<test' ? casesIn(parser.parse(xml) as Node) : [];
  } catch {
    return [];
  }
}

function casesIn(node: Node): Node[] {
  const suites = [...(node.testsuites ?? []), ...(node.testsuite ?? [])];
  return [...(node.testcase ?? []).filter((test) => typeof test === 'object'), ...suites.flatMap(casesIn)];
}
