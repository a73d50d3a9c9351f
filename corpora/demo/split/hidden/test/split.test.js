import assert from 'node:assert/strict';
import { test } from 'node:test';
import { split } from '../src/money.js';

test('the first shares take the odd cents', () => {
  assert.deepEqual(split(1000, 3), [334, 333, 333]);
  assert.deepEqual(split(2, 4), [1, 1, 0, 0]);
});

test('a refund mirrors an expense', () => {
  assert.deepEqual(split(-1001, 3), [-334, -334, -333]);
});
