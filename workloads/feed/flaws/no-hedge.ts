import type { Flaw } from '../../../stack-api/workload.ts';
import type { FeedDesign } from '../design.ts';
import { unhedged } from '../replica-reads.ts';

export const noHedge: Flaw<FeedDesign> = {
  description: 'A cache miss asks one replica, and waits for it however slow it is',
  caughtBy: 'feed',
  design: (sound) => ({ ...sound, readMiss: unhedged }),
};
