import { isOversize } from '../weight.js';
import { isOverland, zoneOf } from '../zones.js';
import { Carrier } from './carrier.js';

export class Truck extends Carrier {
  accepts(parcel, country) {
    return super.accepts(parcel, country) && isOverland(country);
  }

  // The haulier's contract includes fuel, so there is no fuelSurcharge() here.
  tariff(parcel, country) {
    return 4 + parcel.kilos * 0.3 + zoneOf(country) * 3 + (isOversize(parcel) ? 15 : 0);
  }
}

export class CargoBike extends Truck {
  accepts(parcel, country) {
    return parcel.kilos <= 8 && zoneOf(country) === 0;
  }

  tariff() {
    return 5;
  }
}
