import { readFileSync } from 'node:fs';
import { parseCsv } from './csv.js';
import { formatCents } from './money.js';
import { balances, settle } from './settle.js';

for (const { from, to, cents } of settle(balances(parseCsv(readFileSync(0, 'utf8'))))) {
  console.log(`${from} pays ${to} ${formatCents(cents)}`);
}
