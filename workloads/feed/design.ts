import { isFamous } from './graph.ts';
import { SEEN } from './references.ts';
import { hedged, type ReadPolicy } from './replica-reads.ts';

export interface FeedOptions {
  readonly readers: number;
}

export interface FeedDesign {
  /** Whether an author's posts are merged in at read time, and not copied to each follower. */
  isPulled(followers: number): boolean;
  /** The flag that an open on this device sets and respects. */
  seenFlag(device: number): number;
  readonly readMiss: ReadPolicy;
}

export const design: FeedDesign = { isPulled: isFamous, seenFlag: () => SEEN, readMiss: hedged };
