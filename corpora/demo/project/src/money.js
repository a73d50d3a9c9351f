/** '12.5' becomes 1250. */
export function parseCents(text) {
  const match = /^(-?)(\d+)(?:\.(\d{1,2}))?$/.exec(text.trim());
  if (!match) throw new Error(`Not an amount: ${text}`);
  const [, minus, whole, fraction = ''] = match;
  const cents = Number(whole) * 100 + Number(fraction.padEnd(2, '0'));
  return minus ? 0 - cents : cents;
}

export function formatCents(cents) {
  const digits = String(Math.abs(cents)).padStart(3, '0');
  return `${cents < 0 ? '-' : ''}${digits.slice(0, -2)}.${digits.slice(-2)}`;
}

/** Divides an amount into equal shares. */
export function split(cents, count) {
  if (count < 1) throw new Error('Nobody to split between');
  return Array.from({ length: count }, () => Math.trunc(cents / count));
}
