import type { WireSnapshot } from '../../stack-api/wire.ts';
import type { WorkloadViewer } from '../../stack-api/workload.ts';
import type { MatchEvent } from './events.ts';
import { BEFORE_PLAY, type MatchState } from './state.ts';
import { step } from './step.ts';

/** Every load worker imports this, so it must reach `events.ts`, and with it zod, for types only. */
export const viewer: WorkloadViewer<MatchState, MatchEvent> = {
  initial: BEFORE_PLAY,
  fromSnapshot: (snapshot) => (snapshot as WireSnapshot<MatchState>).state,
  // A viewer keeps no history to apply a correction to. Only a new snapshot puts it right.
  apply: (state, { data }) => (data.type === 'correction' ? state : step(state, data)),
  isCorrection: ({ data }) => data.type === 'correction',
};
