import type { WireSnapshot } from '../../stack-api/wire.ts';
import type { WorkloadViewer } from '../../stack-api/workload.ts';
import type { Shuffle } from './order.ts';
import type { Change, Listener } from './rules.ts';
import type { Playback } from './state.ts';

/** What a device shows. */
export interface Screen {
  readonly listener: string;
  readonly sequence: number;
  readonly playback: Playback;
  readonly order: readonly number[];
}

const isSameShuffle = (a: Shuffle, b: Shuffle): boolean =>
  a.source === b.source && a.sourceVersion === b.sourceVersion && a.seed === b.seed;

/** A device, which works out the order for itself whenever the playlist or the seed changes. */
export function viewerOf(orderOf: (shuffle: Shuffle) => readonly number[]): WorkloadViewer<Screen, Change> {
  return {
    fromSnapshot(snapshot) {
      const { topic, throughSequence, state } = snapshot as WireSnapshot<Listener>;
      return { listener: topic, sequence: throughSequence, playback: state.playback, order: orderOf(state.playback) };
    },
    apply: (screen, { sequence, data: { playback } }) => ({
      listener: screen.listener,
      sequence,
      playback,
      order: isSameShuffle(screen.playback, playback) ? screen.order : orderOf(playback),
    }),
  };
}
