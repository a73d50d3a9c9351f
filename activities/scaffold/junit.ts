import { objectOf, parseObject, stringOf } from '../engines/json.ts';

const REPORT = 'steelyard-junit.xml';
const NODE_REPORTERS = `--test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination=${REPORT}`;

/** The runners that a variable can make write a report, however they are started. */
const RUNNERS: [RegExp, string][] = [
  [/\bnode\b(?!.*reporter).* --test\b/, `NODE_OPTIONS='${NODE_REPORTERS}'`],
  [/\bpytest\b/, `PYTEST_ADDOPTS=--junitxml=${REPORT}`],
];

export const JUNIT_ADVICE =
  'Nothing yet shows that its tests ran, so a patch that exits 0 early would solve it. ' +
  'Have the test command write a JUnit report, and name that in `verify.junit.report`.';

/** The test command, changed to write a JUnit report where its runner is known. */
export function withJunit(test: string, packageJson: string): { run: string; report?: string } {
  const script = /^npm (run )?test\b/.test(test)
    ? stringOf(objectOf(parseObject(packageJson)?.scripts).test)
    : null;
  const setting = RUNNERS.find(([runner]) => runner.test(script ?? test))?.[1];
  return setting ? { run: `export ${setting}; ${test}`, report: REPORT } : { run: test };
}
