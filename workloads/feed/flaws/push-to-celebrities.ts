import type { Flaw } from '../../../stack-api/workload.ts';
import type { FeedDesign } from '../design.ts';

export const pushToCelebrities: Flaw<FeedDesign> = {
  description: 'Every post is copied to every follower, however many there are',
  caughtBy: 'feed',
  design: (sound) => ({ ...sound, isPulled: () => false }),
};
