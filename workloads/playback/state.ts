import { deriveSeed } from '../../contract/random.ts';
import { orderOf, type Shuffle } from './order.ts';

export const REPEAT_MODES = ['off', 'all', 'one'] as const;

/** How far a listener has got. */
export interface Place extends Shuffle {
  readonly index: number;
  /** The track at `index`, kept so that it can be found again when the playlist changes. */
  readonly track: number;
  readonly positionMs: number;
}

/** All that a listener's devices share. */
export interface Playback extends Place {
  readonly status: 'playing' | 'paused';
  readonly repeat: (typeof REPEAT_MODES)[number];
  readonly playNext: readonly number[];
  /** A track from `playNext` that is playing now, while `index` keeps the place in the playlist. */
  readonly interlude: number | null;
  readonly owner: number | null;
  readonly version: number;
  /** What the last writer's clock said. It is for display, and no rule reads it. */
  readonly deviceClockMs: number;
}

/** The start of the track at an index, or of the last one if the order is shorter. */
export function placeAt({ source, sourceVersion, seed }: Shuffle, wanted: number): Place {
  const order = orderOf({ source, sourceVersion, seed });
  const index = Math.min(wanted, order.length - 1);
  return { source, sourceVersion, seed, index, track: order[index] ?? 0, positionMs: 0 };
}

export const IDLE: Playback = {
  ...placeAt({ source: 0, sourceVersion: 0, seed: 0 }, 0),
  status: 'paused',
  repeat: 'off',
  playNext: [],
  interlude: null,
  owner: null,
  version: 0,
  deviceClockMs: 0,
};

/** Where track and index disagree, the index wins. */
export function settled(place: Place): Place {
  return { ...placeAt(place, place.index), positionMs: place.positionMs };
}

/** Rebuilds the order from the same seed, and finds the track again. If it is gone, the one at its index starts. */
export function inPlaylistVersion(place: Place, sourceVersion: number): Place {
  const shuffle: Shuffle = { source: place.source, sourceVersion, seed: place.seed };
  const index = orderOf(shuffle).indexOf(place.track);
  if (index < 0) return placeAt(shuffle, place.index);
  return { ...shuffle, index, track: place.track, positionMs: place.positionMs };
}

/** Moves to the next track. It may stop playback, and never starts it. */
export function skipped(state: Playback): Playback {
  const [interlude = null, ...playNext] = state.playNext;
  const next: Playback = { ...state, interlude, playNext, positionMs: 0 };
  if (interlude !== null) return next;
  const onward = placeAt(state, state.index + 1);
  if (onward.index > state.index) return { ...next, ...onward };
  if (state.repeat === 'off') return { ...next, ...placeAt(state, 0), status: 'paused' };
  return { ...next, ...placeAt({ ...state, seed: deriveSeed(state.seed, 'wrap') }, 0) };
}

export const nowPlaying = ({ interlude, track }: Playback): number => interlude ?? track;
