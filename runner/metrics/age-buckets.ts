import type { Histogram, JsHistogram } from 'hdr-histogram-js';
import { TICK_MS } from '../../loadgen/tally/tally.ts';

/** They include the limits that budgets usually name, so that a share within budget needs no interpolation. */
export const BOUNDS_SECONDS: readonly number[] = [
  0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60,
];

const TICKS_PER_SECOND = Math.round(1000 / TICK_MS);

export interface AgeBuckets {
  /** For each bound, the samples at or under it. */
  readonly cumulative: readonly number[];
  readonly count: number;
  readonly sumSeconds: number;
}

/** One pass, which ends at the largest sample. A sample counts as the top of its cell, as it does in a percentile. */
export function bucketsOf(histogram: Histogram | undefined): AgeBuckets {
  const count = histogram?.totalCount ?? 0;
  // The tallies never use the WebAssembly kind, whose cells cannot be read.
  const cells = histogram as JsHistogram;
  const cumulative: number[] = [];
  let seen = 0;
  let sumTicks = 0;
  for (let index = 0; seen < count; index++) {
    const weight = cells.getCountAtIndex(index);
    if (weight === 0) continue;
    const ticks = cells.highestEquivalentValue(cells.valueFromIndex(index));
    while (ticks / TICKS_PER_SECOND > (BOUNDS_SECONDS[cumulative.length] ?? Infinity)) cumulative.push(seen);
    seen += weight;
    sumTicks += ticks * weight;
  }
  while (cumulative.length < BOUNDS_SECONDS.length) cumulative.push(count);
  return { cumulative, count, sumSeconds: sumTicks / TICKS_PER_SECOND };
}
