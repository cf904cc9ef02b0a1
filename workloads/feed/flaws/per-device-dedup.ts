import type { Flaw } from '../../../stack-api/workload.ts';
import type { FeedDesign } from '../design.ts';
import { SEEN } from '../references.ts';

export const perDeviceDedup: Flaw<FeedDesign> = {
  description: 'Each device remembers only what it has shown itself',
  caughtBy: 'feed',
  design: (sound) => ({ ...sound, seenFlag: (device) => SEEN << device }),
};
