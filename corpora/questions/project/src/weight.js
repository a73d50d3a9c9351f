const CUBIC_CM_PER_KG = 5000;

export function volumeOf({ length, width, height }) {
  return length * width * height;
}

export function girthOf({ width, height }) {
  return 2 * (width + height);
}

export function dimensionalWeight(parcel) {
  return volumeOf(parcel) / CUBIC_CM_PER_KG;
}

function nextHalfKilo(kilos) {
  return Math.ceil(kilos * 2) / 2;
}

/** A light but bulky parcel pays for the room that it takes. */
export function billableWeight(parcel) {
  return nextHalfKilo(Math.max(parcel.kilos, dimensionalWeight(parcel)));
}

export function isOversize(parcel) {
  return parcel.length + girthOf(parcel) > 300;
}
