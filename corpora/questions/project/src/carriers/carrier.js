import { convert, roundCents } from '../money.js';

/** A way to send a parcel. A subclass gives `tariff`, in euros, and may narrow `accepts`. */
export class Carrier {
  accepts(parcel, _country) {
    return parcel.kilos <= 30;
  }

  quote(parcel, country, { currency = 'EUR', insuredValue = 0 } = {}) {
    const premium = roundCents(insuredValue * 0.015);
    return convert(this.tariff(parcel, country) + premium, currency);
  }
}
