import type { Plan } from '../../loadgen/plan/plan.ts';
import type { Tally } from '../../loadgen/tally/tally.ts';
import type { Disturbance, Totals } from '../../loadgen/tally/totals.ts';
import type { DoubtSink } from './part.ts';
import type { RunEvents } from './run-events.ts';
import type { WorkerPool } from './worker-pool.ts';

/** What a run shares with the parts that it makes itself, and with no others. */
export interface RunCore {
  readonly plan: Plan;
  readonly run: DoubtSink & { readonly nowMs: number; disturb(disturbance: Disturbance): void };
  /** For what the controller itself counts. */
  readonly tally: Tally;
  readonly totals: Totals;
  readonly pool: WorkerPool;
  readonly events: RunEvents;
  /** Adds the tally to the totals. */
  merge(): void;
}
