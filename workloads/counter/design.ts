import { type Counting, count } from './counts.ts';

export interface CounterOptions {
  readonly batch: number;
}

/** The aggregator's choices. */
export interface CounterDesign {
  readonly count: Counting;
  /** The totals to publish at once when a link goes from one to another. The timer publishes the newest anyway. */
  pushes(before: number, after: number): Iterable<number>;
}

export const design: CounterDesign = { count, pushes: () => [] };
