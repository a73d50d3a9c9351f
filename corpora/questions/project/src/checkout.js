import { Airmail, Overnight } from './carriers/air.js';
import { CargoBike, Truck } from './carriers/road.js';
import { formatMoney } from './money.js';

const CARRIERS = [new CargoBike(), new Truck(), new Airmail(), new Overnight()];

export function cheapestOffer(parcel, country, options) {
  const offers = CARRIERS.filter((carrier) => carrier.accepts(parcel, country)).map((carrier) => ({
    carrier: carrier.constructor.name,
    price: carrier.quote(parcel, country, options),
  }));
  return offers.sort((a, b) => a.price - b.price)[0];
}

export function checkout({ parcel, country, currency }) {
  const offer = cheapestOffer(parcel, country, { currency });
  if (!offer) throw new Error(`No carrier takes this parcel to ${country}`);
  return `${offer.carrier}: ${formatMoney(offer.price, currency)}`;
}
