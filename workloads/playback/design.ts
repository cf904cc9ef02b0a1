import { Rejection } from '../../stack-api/workload.ts';
import type { Heartbeat, Input } from './inputs.ts';
import type { Playback } from './state.ts';

export interface PlaybackOptions {
  readonly clockSkew: number;
  readonly delayedHeartbeats: number;
}

/** The server's choices. */
export interface PlaybackDesign {
  /** The state after a heartbeat. Throws a `Rejection` for one that does not apply. */
  heartbeat(state: Playback, input: Input<Heartbeat>): Playback;
}

export const design: PlaybackDesign = {
  heartbeat(state, { device, action }) {
    if (device !== state.owner) throw new Rejection('device', `Device ${device} does not own playback.`, 409);
    if (action.version !== state.version)
      throw new Rejection('action.version', `Playback is at version ${state.version}, not ${action.version}.`, 409);
    return { ...state, positionMs: action.positionMs };
  },
};
