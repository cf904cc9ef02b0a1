import type { Rules } from '../stack-api/rules.ts';
import type { WireSnapshot } from '../stack-api/wire.ts';
import type { WorkloadViewer } from '../stack-api/workload.ts';

/**
 * The rules and the viewer of a topic whose state the server and its viewers both work out with `advance`. Only the
 * workload's own services may submit to such a topic, since its data is not validated.
 */
export function foldedTopic<State, Data>(
  initial: State,
  advance: (state: State, data: Data) => State,
): { rules: Rules<State, Data>; viewer: WorkloadViewer<State, Data> } {
  return {
    rules: {
      admit: (input) => input as Data,
      advance,
      fold: (events, earlier = initial) => events.reduce(advance, earlier),
    },
    viewer: {
      initial,
      fromSnapshot: (snapshot) => (snapshot as WireSnapshot<State>).state,
      apply: (state, { data }) => advance(state, data),
    },
  };
}
