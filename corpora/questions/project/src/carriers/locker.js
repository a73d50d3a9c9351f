import { volumeOf } from '../weight.js';

/** Not a Carrier: the customer collects the parcel, so there is nothing to quote. */
export class Locker {
  constructor(litres) {
    this.litres = litres;
  }

  fits(parcel) {
    return volumeOf(parcel) <= this.litres * 1000;
  }
}
