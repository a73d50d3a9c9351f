// The demo's subject: runs the project's tests, and answers with the failures alone.
import { readdirSync } from 'node:fs';
import { run } from 'node:test';
import { serve } from '../common/serve.mjs';

serve('tests', {
  run: {
    description: "Runs the project's tests. Returns the counts, and the message of each failure.",
    properties: { file: { type: 'string', description: 'One test file. Default: all of test/.' } },
    async call({ file }) {
      const files = file ? [file] : readdirSync('test').map((name) => `test/${name}`);
      const failures = [];
      let passed = 0;
      for await (const { type, data } of run({ files })) {
        if (type === 'test:pass') passed += 1;
        if (type === 'test:fail') failures.push(`${data.name}: ${data.details.error.message}`);
      }
      const lines = [`${passed} passed, ${failures.length} failed`, ...failures.slice(0, 10)];
      return { text: lines.join('\n'), isError: failures.length > 0 };
    },
  },
});
