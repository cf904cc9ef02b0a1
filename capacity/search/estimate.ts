import type { Estimate } from '../capacity-schema.ts';

/** What one trial says of a cost, and how hard that trial pressed. */
export interface Reading {
  readonly value: number;
  readonly load: number;
}

/** Among fewer joins, deliveries or viewers, what a process spends on starting up is most of what is seen. */
export const LEAST_COUNT = 500;

export function medianOf(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return sorted.length === 0 ? NaN : (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2;
}

export const rounded = (value: number): number => Number(value.toPrecision(4));

/** A busy process does more for each wake-up, and it is the cost when busy that sets a limit. */
export function heaviest<Item extends { readonly load: number }>(items: readonly Item[]): Item[] {
  const most = Math.max(...items.map(({ load }) => load));
  return items.filter(({ load }) => load >= most / 2);
}

/** A reading of nothing, or of less, is one that the meter was too coarse for. It must not make anything free. */
export function estimateOf(readings: readonly Reading[]): Estimate | null {
  const usable = readings.filter(({ value }) => value > 0 && Number.isFinite(value));
  const values = heaviest(usable).map(({ value }) => value);
  if (values.length === 0) return null;
  return {
    value: rounded(medianOf(values)),
    low: rounded(Math.min(...values)),
    high: rounded(Math.max(...values)),
    trials: values.length,
  };
}
