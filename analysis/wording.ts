/** How figures are written, in sentences and in tables. */
import type { Interval } from './report-schema.ts';

export const UNKNOWN = '-';

const formats = new Map<number, Intl.NumberFormat>();

export function number(value: number | null, decimals = 0): string {
  if (value === null) return UNKNOWN;
  if (!formats.has(decimals)) {
    const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
    formats.set(decimals, new Intl.NumberFormat('en-US', { ...digits, signDisplay: 'negative' }));
  }
  return formats.get(decimals)!.format(value);
}

/** An end of an interval from two or three tasks can be astronomic. */
function bounded(value: number, decimals: number): string {
  return Math.abs(value) < 1e5 ? number(value, decimals) : value.toExponential(0);
}

export function percent(value: number | null, decimals = 1): string {
  return value === null ? UNKNOWN : `${bounded(value, decimals)}%`;
}

export function span(interval: Interval | null, decimals = 1): string {
  return interval === null
    ? UNKNOWN
    : `${bounded(interval[0], decimals)} to ${bounded(interval[1], decimals)}`;
}

export function dollars(value: number | null): string {
  if (value === null) return UNKNOWN;
  const size = Math.abs(value);
  return `${value < 0 ? '-' : ''}$${number(size, size > 0 && size < 1 ? 4 : 2)}`;
}
