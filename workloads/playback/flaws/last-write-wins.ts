import { type Flaw, Rejection } from '../../../stack-api/workload.ts';
import type { PlaybackDesign } from '../design.ts';

export const lastWriteWins: Flaw<PlaybackDesign> = {
  description:
    'A heartbeat with a later timestamp overwrites the state, so a late one from a fast clock undoes a pause',
  caughtBy: 'playback',
  design: (sound) => ({
    ...sound,
    heartbeat(state, { device, deviceClockMs, action }) {
      if (deviceClockMs < state.deviceClockMs) throw new Rejection('deviceClockMs', 'There is a later write.', 409);
      return { ...state, status: 'playing', owner: device, positionMs: action.positionMs };
    },
  }),
};
