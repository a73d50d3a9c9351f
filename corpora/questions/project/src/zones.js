const ZONES = [['DE'], ['AT', 'BE', 'FR', 'NL'], ['ES', 'GB', 'IT', 'SE']];

/** 0 is at home. Countries not listed are in the last zone. */
export function zoneOf(country) {
  const zone = ZONES.findIndex((countries) => countries.includes(country));
  return zone < 0 ? ZONES.length : zone;
}

export function isOverland(country) {
  return zoneOf(country) < ZONES.length;
}

export function fuelSurcharge(euros, country) {
  return euros * 0.04 * (1 + zoneOf(country));
}
