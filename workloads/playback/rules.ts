import type { Rules } from '../../stack-api/rules.ts';
import { commanded } from './commands.ts';
import type { PlaybackDesign } from './design.ts';
import { type Input, playsIn } from './inputs.ts';
import { IDLE, type Playback } from './state.ts';

/** Each event holds the whole of the playback state, so a device needs only the newest. */
export interface Change {
  readonly playback: Playback;
  readonly played: readonly number[];
}

/** A topic's state. The counts only grow, so they are folded from the log and are no part of an event. */
export interface Listener {
  readonly playback: Playback;
  readonly playsByTrack: Readonly<Record<number, number>>;
}

function advance({ playsByTrack: before }: Listener, { playback, played }: Change): Listener {
  const playsByTrack = { ...before };
  for (const track of played) playsByTrack[track] = (playsByTrack[track] ?? 0) + 1;
  return { playback, playsByTrack };
}

export function rulesOf(design: PlaybackDesign): Rules<Listener, Change> {
  return {
    admit(input, { playback }) {
      // The route has validated its shape.
      const { action, ...sender } = input as Input;
      const next =
        action.kind === 'heartbeat'
          ? design.heartbeat(playback, { ...sender, action })
          : commanded(playback, { ...sender, action });
      return { playback: { ...next, deviceClockMs: sender.deviceClockMs }, played: playsIn(action) };
    },
    advance,
    fold: (events, earlier = { playback: IDLE, playsByTrack: {} }) => events.reduce(advance, earlier),
  };
}
