const RATES = { EUR: 1, GBP: 0.86, USD: 1.09 };

export function roundCents(amount) {
  return Math.round(amount * 100) / 100;
}

export function exchangeRate(currency) {
  if (!(currency in RATES)) throw new Error(`No exchange rate for ${currency}`);
  return RATES[currency];
}

/** From euros, in which every tariff is kept. */
export function convert(euros, currency) {
  return roundCents(euros * exchangeRate(currency));
}

/** For display only. Amounts must have been through roundCents() already. */
export function formatMoney(amount, currency) {
  return `${amount.toFixed(2)} ${currency}`;
}
