import { formatMoney } from './money.js';
import { billableWeight } from './weight.js';
import { zoneOf } from './zones.js';

/** Customs want the declared value in euros, so this does not convert() it or use roundCents(). */
export function printLabel(parcel, country, declaredEuros) {
  return [`Zone ${zoneOf(country)}`, `${billableWeight(parcel)} kg`, formatMoney(declaredEuros, 'EUR')].join(
    '\n',
  );
}
