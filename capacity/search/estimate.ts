import type { Result } from '../../contract/result.ts';
import { median } from '../../reports/comparison/shift.ts';
import type { Estimate } from '../capacity-schema.ts';
import type { TrialRun } from './usage.ts';

/** One trial's measurement of a cost, and the load at which it was made. */
export interface Reading {
  readonly value: number;
  readonly load: number;
}

/** Among fewer joins, deliveries or viewers, what a process spends on starting up is most of what is seen. */
export const LEAST_COUNT = 500;

/** One reading from each trial, whose load is its peak audience. */
export const readings = (runs: readonly TrialRun[], read: (result: Result) => number): Reading[] =>
  runs.map(({ result }) => ({ value: read(result), load: result.viewers.peak }));

export const rounded = (value: number): number => Number(value.toPrecision(4));

/**
 * Keeps the items with at least half the highest load. Costs fall as a process gets busier, and the cost when it is
 * busy is what sets a limit.
 */
export function heaviest<Item extends { readonly load: number }>(items: readonly Item[]): Item[] {
  const most = Math.max(...items.map(({ load }) => load));
  return items.filter(({ load }) => load >= most / 2);
}

/** A reading of zero or less is dropped. The meter was too coarse for it, and it must not make anything free. */
export function estimateOf(readings: readonly Reading[]): Estimate | null {
  const usable = readings.filter(({ value }) => value > 0 && Number.isFinite(value));
  const values = heaviest(usable).map(({ value }) => value);
  if (values.length === 0) return null;
  return {
    value: rounded(median(values)),
    low: rounded(Math.min(...values)),
    high: rounded(Math.max(...values)),
    trials: values.length,
  };
}
