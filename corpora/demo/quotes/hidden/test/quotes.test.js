import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parseCsv } from '../src/csv.js';

test('a quoted field may hold commas', () => {
  assert.deepEqual(parseCsv('a,b,c\n"x, y",,"z"\n'), [{ a: 'x, y', b: '', c: 'z' }]);
});

test('two quotes in a quoted field are one', () => {
  assert.deepEqual(parseCsv('a,b\n"the ""big"" one",""\n'), [{ a: 'the "big" one', b: '' }]);
});
