import { LATE_MS, type WaitListener } from '../ledger/accounts.ts';

interface Seen {
  readonly beganAtMs: number;
  /** When a viewer last got over being away, or over an event that was late or never came. */
  staleUntilMs: number;
  longestWaitMs: number;
  /** When the first event was due that followed the fault's beginning and reached a viewer. */
  firstDueAtMs: number;
}

export interface FailoverRules {
  /** A viewer that waits longer than this for an event is stale. */
  readonly lateMs: number;
  /** Whether the run knows when each event was due. A frozen target that stamps its own looks like a quiet one. */
  readonly knowsDueTimes: boolean;
  isWatched(viewer: number): boolean;
}

/** Finds how long after a fault began some viewer still had a stale picture. Faults that overlap all see each viewer. */
export class FailoverWatch implements WaitListener {
  readonly #rules: FailoverRules;
  readonly #faults = new Map<number, Seen>();
  /** The same as a list, which can be walked without allocating. */
  #open: Seen[] = [];

  constructor(rules: FailoverRules) {
    this.#rules = rules;
  }

  get isWatching(): boolean {
    return this.#open.length > 0;
  }

  begin(fault: number, beganAtMs: number): void {
    this.#faults.set(fault, { beganAtMs, staleUntilMs: -Infinity, longestWaitMs: 0, firstDueAtMs: Infinity });
    this.#open = [...this.#faults.values()];
  }

  /** This is on the hot path during a fault, and allocates nothing. */
  waited(viewer: number, dueAtMs: number, atMs: number, lagMs: number): void {
    if (!this.#rules.isWatched(viewer)) return;
    const isLate = atMs - lagMs - dueAtMs > this.#rules.lateMs;
    for (let at = 0; at < this.#open.length; at++) {
      const seen = this.#open[at]!;
      if (isLate) seen.staleUntilMs = Math.max(seen.staleUntilMs, atMs);
      if (dueAtMs >= seen.beganAtMs) seen.firstDueAtMs = Math.min(seen.firstDueAtMs, dueAtMs);
      seen.longestWaitMs = Math.max(seen.longestWaitMs, atMs - Math.max(dueAtMs, seen.beganAtMs));
    }
  }

  wasStale(viewer: number, untilMs: number): void {
    if (!this.#rules.isWatched(viewer)) return;
    for (const seen of this.#open) seen.staleUntilMs = Math.max(seen.staleUntilMs, untilMs);
  }

  /** Gives the failover time of a fault whose viewers are all right again, or null if nothing could have shown one. */
  end(fault: number, endedAtMs: number): number | null {
    const { beganAtMs, staleUntilMs, longestWaitMs, firstDueAtMs } = this.#faults.get(fault)!;
    this.#faults.delete(fault);
    this.#open = [...this.#faults.values()];
    if (staleUntilMs >= beganAtMs) return Math.max(staleUntilMs - beganAtMs, longestWaitMs);
    // A brief fault, such as a reset, is put to the test by the next event, whenever that comes.
    const wasTested = endedAtMs - beganAtMs < LATE_MS ? firstDueAtMs < Infinity : firstDueAtMs <= endedAtMs;
    return wasTested && this.#rules.knowsDueTimes ? longestWaitMs : null;
  }
}
