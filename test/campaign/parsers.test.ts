import fc from 'fast-check';
import { expect, test } from 'vitest';
import { redactor } from '../../activities/attempt/redact.ts';
import { answerProblems } from '../../activities/verify/answer.ts';
import { junitProblems } from '../../activities/verify/junit.ts';
import { auditRules } from '../../campaign/audit.ts';
import { simpleCommands } from '../../campaign/shell.ts';
import { plain } from '../../campaign/text.ts';

fc.configureGlobal({ seed: 1 });

test.for([
  ['make -j4 test', ['make']],
  ['cd src && FOO="a b" /usr/bin/make | tail', ['cd', '/usr/bin/make', 'tail']],
  ['timeout 60s env -i ./make', ['./make']],
  [`bash -lc 'ls; /bin/make'`, ['ls', '/bin/make']],
  ['$(which make) test', ['/make']],
  ['for i in 1; do /bin/make; done', ['for', '/bin/make', 'done']],
  ['echo "a; /bin/make"', ['echo']],
  ['ls -l \\\n /usr/bin/make', ['ls']],
  ['ls $(pwd)/tools/make `/bin/date`', ['ls', 'pwd', '/bin/date']],
  ['command -v /bin/make', ['-v']],
  ['cat > f <<EOF\n/bin/make\nEOF\nls', ['cat', 'ls']],
])('the programs of %j are found', ([line, programs]) => {
  expect(simpleCommands(line).map(([program]) => program)).toEqual(programs);
});

test('commands joined by any operator come apart again, and no text throws', () => {
  const command = fc.array(fc.stringMatching(/^x[a-z/.]{1,6}q$/), { minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(
      fc.array(command),
      fc.constantFrom('; ', ' && ', '|', '\n'),
      fc.string(),
      (commands, operator, noise) => {
        expect(simpleCommands(commands.map((words) => words.join(' ')).join(operator))).toEqual(commands);
        expect(simpleCommands(noise).flat().join('').length).toBeLessThanOrEqual(noise.length);
      },
    ),
  );
});

test('a named test passes only if every case of that name passed', () => {
  const escape = (text) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
  const name = fc.string({ minLength: 1 }).map((text) => `t${text}t`);
  const result = fc.constantFrom(
    '',
    '<system-out>&lt;failure/></system-out>',
    '<failure message="x">a &amp; b</failure>',
    '<error/>',
    '<skipped/>',
  );
  fc.assert(
    fc.property(fc.array(fc.tuple(name, result), { minLength: 1 }), fc.nat(2), (cases, depth) => {
      const body = cases
        .map(([title, inner]) => `<testcase name="${escape(title)}">${inner}</testcase>`)
        .join('\n');
      const xml = `\uFEFF<?xml version="1.0"?><testsuites>${'<testsuite name="s">'.repeat(depth)}${body}${'</testsuite>'.repeat(depth)}</testsuites>`;
      const [[first]] = cases;
      const passed = cases.every(
        ([title, inner]) => title !== first || !/^<(failure|error|skipped)/.test(inner),
      );
      expect(junitProblems(xml, [first]).length === 0).toBe(passed);
      expect(junitProblems(xml, ['absent'])).toEqual([expect.stringContaining('test "absent" didn\'t run')]);
    }),
  );
  for (const xml of ['', 'ok', '<testsuite tests="0"/>', '<testsuite><testcase'])
    expect(junitProblems(xml, [])).toHaveLength(1);
});

test('a secret is gone from bytes in any of its forms, and other bytes stay', () => {
  const secret = fc.stringMatching(/^[a-z"\\+/é]{16,40}$/);
  const forms = [(text) => text, (text) => JSON.stringify(text), encodeURIComponent];
  fc.assert(
    fc.property(secret, fc.uint8Array(), fc.constantFrom(...forms), (text, noise, form) => {
      const { bytes } = redactor([text]);
      const around = Buffer.from(noise.map((byte) => byte | 0xf0));
      expect(bytes(around)).toEqual(around);
      expect(
        bytes(Buffer.concat([around, Buffer.from(form(text)), around]))
          .toString()
          .replaceAll(/["\uFFFD]/g, ''),
      ).toBe('[redacted]');
      expect(
        bytes(Buffer.from(Buffer.concat([around, Buffer.from(text)]).toString('base64'))).toString(),
      ).toContain('[redacted]');
    }),
  );
});

test('a fact is found as whole words, whatever characters it has', async () => {
  const check = (includes) => ({ equals: null, includes, excludes: [], schema: null });
  await fc.assert(
    fc.asyncProperty(
      fc.string().filter((text) => text.trim()),
      async (fact) => {
        expect(await answerProblems(check([fact]), `It is ${fact.toUpperCase()} there.`)).toEqual([]);
      },
    ),
  );
  expect(
    await answerProblems(check(['5', '3.1', '7', '9']), 'It is -5 or 0.5 in 3.1.4, at a.c:7, on lines 8-9.'),
  ).toHaveLength(2);
  expect(await answerProblems(check(['line 4']), 'line 42')).toEqual(['the answer lacks "line 4"']);
});

test('plain text has nothing that a terminal obeys', () => {
  fc.assert(
    fc.property(
      fc.string({ unit: 'binary-ascii' }),
      (text) => void expect(plain(text)).toMatch(/^[\t\n -~]*$/),
    ),
  );
});

test.for(['sh check.sh', 'CI=1 npm test', './run-tests', 'timeout 60 make test'])(
  'fail_first: %s is met by that command',
  (command) => {
    const issuesAfter = (ran) =>
      auditRules({ fail_first: [command] }, [], { events: [] }, [
        { kind: 'command', command: ran, ok: false },
      ]);
    expect([
      issuesAfter(`cd /workspace && ${command} 2>&1`).length,
      issuesAfter('cat check.sh').length,
    ]).toEqual([0, 1]);
  },
);

test('a test that CTest has disabled has not passed', () => {
  const report = (status) => `<testsuite><testcase name="t" status="${status}"/></testsuite>`;
  expect([
    junitProblems(report('run'), ['t']).length,
    junitProblems(report('disabled'), ['t']).length,
  ]).toEqual([0, 1]);
});

test('fail_first sees through a launcher, and a refusal by the shim is no failing run', () => {
  const issuesOf = (command, denied) =>
    auditRules({ fail_first: ['pytest'] }, denied, { events: [] }, [{ kind: 'command', command, ok: false }])
      .length;
  expect([issuesOf('uv run python3 -m pytest -q', []), issuesOf('pytest', ['pytest'])]).toEqual([0, 1]);
});
