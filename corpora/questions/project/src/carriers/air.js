import { billableWeight } from '../weight.js';
import { fuelSurcharge, zoneOf } from '../zones.js';
import { Carrier } from './carrier.js';

export class Airmail extends Carrier {
  tariff(parcel, country) {
    const base = 9 + billableWeight(parcel) * (2 + zoneOf(country));
    return base + fuelSurcharge(base, country);
  }
}

export class Overnight extends Airmail {
  accepts(parcel) {
    return parcel.kilos <= 10;
  }

  tariff(parcel, country) {
    return super.tariff(parcel, country) * 1.8;
  }
}
