import type { Rules } from '../../stack-api/rules.ts';
import type { WireSnapshot } from '../../stack-api/wire.ts';
import type { WorkloadViewer } from '../../stack-api/workload.ts';

/** A link's state, and each of its events. */
export interface Total {
  readonly total: number;
}

const NO_CLICKS: Total = { total: 0 };

/** Only the aggregator submits. Nothing here stops a total from going back, so that viewers would see it if one did. */
export const rules: Rules<Total, Total> = {
  admit: (input) => input as Total,
  advance: (_state, total) => total,
  fold: (events, earlier = NO_CLICKS) => events.at(-1) ?? earlier,
};

export const viewer: WorkloadViewer<Total, Total> = {
  initial: NO_CLICKS,
  fromSnapshot: (snapshot) => (snapshot as WireSnapshot<Total>).state,
  apply: (_state, { data }) => data,
};
