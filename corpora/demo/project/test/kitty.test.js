import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parseCsv } from '../src/csv.js';
import { formatCents, parseCents, split } from '../src/money.js';
import { balances, settle } from '../src/settle.js';

for (const size of [1, 5, 9, 10, 50, 99, 100, 101, 110, 999, 1000, 1005, 1999, 10000, 123456]) {
  for (const cents of [size, -size]) {
    test(`${cents} cents survive formatting and parsing`, () => {
      assert.equal(parseCents(formatCents(cents)), cents);
    });
  }
}

for (const text of ['', 'ten', '1.234', '1,5', '--1', '1e3', '.5', '$4']) {
  test(`"${text}" is not an amount`, () => assert.throws(() => parseCents(text)));
}

for (const count of [1, 2, 3, 4, 5, 6, 8, 10, 12]) {
  for (const cents of [0, 120, 6000, -240]) {
    test(`${cents} cents split evenly between ${count}`, () => {
      assert.deepEqual(split(cents, count), Array(count).fill(cents / count));
    });
  }
}

test('rows take their keys from the header', () => {
  assert.deepEqual(parseCsv('a,b\r\n1,2\r\n\r\n3\r\n'), [
    { a: '1', b: '2' },
    { a: '3', b: '' },
  ]);
});

test('a trip is settled', () => {
  const expenses = parseCsv('payer,amount,for\nA,30.00,A B C\nB,6.00,B C\n');
  assert.deepEqual(settle(balances(expenses)), [
    { from: 'B', to: 'A', cents: 700 },
    { from: 'C', to: 'A', cents: 1300 },
  ]);
});
