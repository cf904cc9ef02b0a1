import type { Flaw } from '../../../stack-api/workload.ts';
import type { PlaybackDesign } from '../design.ts';
import { orderOf } from '../order.ts';
import { viewerOf } from '../screen.ts';

export const unseededShuffle: Flaw<PlaybackDesign> = {
  description: 'Devices shuffle with their own random numbers, so they agree on the state and not on the order',
  caughtBy: 'playback',
  viewer: () => viewerOf((shuffle) => orderOf(shuffle, Math.random)),
};
