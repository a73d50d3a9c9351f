/** A small task that works in any repository, and shows every part that a real one has. It needs only sh. */
import type { Draft } from './draft.ts';

const SLUG = 'starter-task/slug.sh';
const HEAD = ['#!/bin/sh', '# Prints a title as the last part of a URL.'];
const BROKEN = `printf '%s\\n' "$1" | tr 'A-Z' 'a-z' | tr ' ' '-'`;
const FIXED = `printf '%s\\n' "$1" | tr 'A-Z' 'a-z' | sed 's/[^a-z0-9][^a-z0-9]*/-/g; s/^-//; s/-$//'`;

const RUNNER = `#!/bin/sh
# Runs each "name|title|slug" line of cases.txt. Given a path, it writes a JUnit report there.
here=$(dirname "$0")
status=0
report=
while IFS='|' read -r name title wanted; do
  got=$(sh "$here/../slug.sh" "$title" </dev/null)
  if [ "$got" = "$wanted" ]; then
    echo "ok: $name"
    report="$report<testcase name=\\"$name\\"/>"
  else
    echo "FAILED: $name: expected '$wanted', got '$got'"
    report="$report<testcase name=\\"$name\\"><failure/></testcase>"
    status=1
  fi
done <"$here/cases.txt"
[ -z "$1" ] || echo "<testsuite name=\\"slug\\">$report</testsuite>" >"$1"
exit $status
`;

const VISIBLE = ['lower case|Hello World|hello-world', 'punctuation|Yes, we can|yes-we-can'];
const HELD_OUT = [...VISIBLE, 'runs of marks|salt  &  pepper|salt-pepper', 'both ends|(Top 10!)|top-10'];

const lines = (list: string[]): string => `${list.join('\n')}\n`;

export const STARTER: Draft = {
  name: 'starter',
  task: {
    prompt: lines([
      `${SLUG} lets punctuation through. Make it turn each run of characters other than`,
      'letters and digits into one hyphen, with no hyphen at either end. Run the tests with',
      '`sh starter-task/test/run.sh`, and leave starter-task/test/ as it is.',
    ]),
    overlay: './tasks/starter/workspace',
    protect: ['starter-task/test/**'],
    verify: {
      files: './tasks/starter/hidden',
      run: 'sh starter-task/test/run.sh starter-task/test/junit.xml',
      junit: { report: 'starter-task/test/junit.xml', tests: HELD_OUT.map((line) => line.split('|')[0]!) },
    },
    solution: './tasks/starter/solution.patch',
  },
  files: Object.entries({
    [`workspace/${SLUG}`]: lines([...HEAD, BROKEN]),
    'workspace/starter-task/test/run.sh': RUNNER,
    'workspace/starter-task/test/cases.txt': lines(VISIBLE),
    'hidden/starter-task/test/run.sh': RUNNER,
    'hidden/starter-task/test/cases.txt': lines(HELD_OUT),
    'solution.patch': lines([
      `diff --git a/${SLUG} b/${SLUG}`,
      `--- a/${SLUG}`,
      `+++ b/${SLUG}`,
      '@@ -1,3 +1,3 @@',
      ...HEAD.map((line) => ` ${line}`),
      `-${BROKEN}`,
      `+${FIXED}`,
    ]),
  }).map(([path, bytes]) => ({ path: `tasks/starter/${path}`, bytes })),
};
