import * as values from '../analysis/values.ts';

export function median(list: number[]): number {
  return values.median(list.toSorted((a, b) => a - b));
}

export function round(value: number): number {
  return Number(value.toPrecision(3));
}
