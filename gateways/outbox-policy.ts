import type { UnreadBound } from '../stack-api/workload.ts';

/** With no bound in time, viewers are still asked this often, so that the unread figures stay true. */
const UNBOUNDED_CYCLE_MS = 5000;
const LONGEST_SWEEP_MS = 1000;
const LARGEST_PING_STEP_BYTES = 128_000;
/** Where values are coalesced a slow viewer costs nothing, so only one that is as good as dead is evicted. */
const LATEST_ONLY_TIME_FACTOR = 12;

/** The bound on what a viewer leaves unread, and the pace of the pings that measure it. */
export interface OutboxPolicy {
  readonly bound: UnreadBound;
  /** The first message this long after a ping carries the next. */
  readonly pingEveryMs: number;
  /** How much longer unacknowledged bytes wait for such a message, before a ping goes alone. */
  readonly carrierWaitMs: number;
  /** How much longer a connection with nothing unacknowledged goes without a ping. */
  readonly idleWaitMs: number;
  readonly pingEveryBytes: number;
  /** How long a viewer at the byte bound may acknowledge nothing, which is its chance to read a burst. */
  readonly fullGraceMs: number;
  readonly sweepMs: number;
}

/** A stalled viewer is pinged within 0.9 of the time bound and evicted 1.05 of it later: in under twice the bound. */
export function outboxPolicy(bound: UnreadBound, latestOnly: boolean = false): OutboxPolicy {
  const cycleMs = Number.isFinite(bound.ms) ? bound.ms : UNBOUNDED_CYCLE_MS;
  return {
    bound: latestOnly ? { ...bound, ms: bound.ms * LATEST_ONLY_TIME_FACTOR } : bound,
    pingEveryMs: 0.7 * cycleMs,
    carrierWaitMs: 0.15 * cycleMs,
    idleWaitMs: 30_000,
    pingEveryBytes: Math.min(bound.bytes / 4, LARGEST_PING_STEP_BYTES),
    fullGraceMs: latestOnly ? Infinity : 1000,
    sweepMs: Math.min(Math.max(10, 0.05 * cycleMs), LONGEST_SWEEP_MS),
  };
}
