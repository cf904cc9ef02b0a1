import type { LogEntry } from '../../stack-api/service.ts';
import type { Batch } from './clicks.ts';

/** What a reader of one partition has counted. The offset is stored with the totals, so the two never disagree. */
export interface Counts {
  readonly through: number;
  /** These are pairs and not an object, since a link may have the name of any property. */
  readonly totals: readonly (readonly [link: string, clicks: number])[];
}

export const NO_COUNTS: Counts = { through: 0, totals: [] };

export type Counting = (counts: Counts, entries: readonly LogEntry<Batch>[]) => Counts;

/** Adds the batches that are past the offset. One that is redelivered is skipped. */
export const count: Counting = (counts, entries) => {
  const totals = new Map(counts.totals);
  let { through } = counts;
  for (const { position, value } of entries) {
    if (position <= through) continue;
    through = position;
    totals.set(value.link, (totals.get(value.link) ?? 0) + value.users.length);
  }
  return { through, totals: [...totals] };
};

/** Where a service keeps its counts of a partition. */
export const keyOf = (service: string, partition: string): string => `${service}-${partition}`;
