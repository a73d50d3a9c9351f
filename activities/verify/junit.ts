import { XMLParser } from 'fast-xml-parser';

interface Node {
  name?: string;
  classname?: string;
  status?: string;
  testcase?: Node[];
  testsuite?: Node[];
  testsuites?: Node[];
}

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
  let cases: Node[];
  try {
    // No test runner writes a DOCTYPE, and its entities could expand without end.
    cases = xml.includes('<!ENTITY') ? [] : casesIn(parser.parse(xml) as Node);
  } catch {
    return ["the JUnit report isn't XML"];
  }
  const passed = (test: Node): boolean =>
    !NOT_PASSED.some((tag) => tag in test) && !/^(notrun|disabled|skip|fail|error)/i.test(test.status ?? '');
  if (named.length === 0) {
    if (cases.some((test) => 'failure' in test || 'error' in test)) return ['the JUnit report has failures'];
    return cases.some(passed) ? [] : ['the JUnit report shows no test that passed'];
  }
  const results = new Map<string | undefined, boolean>();
  for (const test of cases) {
    for (const name of [test.name, `${test.classname}.${test.name}`])
      results.set(name, (results.get(name) ?? true) && passed(test));
  }
  return named
    .filter((name) => !results.get(name))
    .map((name) => `test "${name}" ${results.has(name) ? "didn't pass" : "didn't run"}`);
}

function casesIn(node: Node): Node[] {
  const suites = [...(node.testsuites ?? []), ...(node.testsuite ?? [])];
  return [...(node.testcase ?? []).filter((test) => typeof test === 'object'), ...suites.flatMap(casesIn)];
}
