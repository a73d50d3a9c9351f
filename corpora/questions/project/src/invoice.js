import { convert, formatMoney, roundCents as toCents } from './money.js';

const VAT = 0.19;

function addTax(euros) {
  return toCents(euros * (1 + VAT));
}

export function invoiceTotal(lines, currency) {
  const net = lines.reduce((sum, line) => sum + line.euros, 0);
  return formatMoney(convert(addTax(net), currency), currency);
}
