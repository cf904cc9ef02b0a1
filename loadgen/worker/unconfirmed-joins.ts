import { UNCONFIRMED_GRACE_MS } from '../ledger/subscriptions.ts';
import type { MeterParts, ViewerMeter } from './viewer-meter.ts';

interface Waiting {
  readonly untilMs: number;
  /** Whether the viewer was owed nothing before this connection. */
  readonly isFirst: boolean;
  /** When it became live, or NaN. */
  liveAtMs: number;
}

interface JoinParts extends MeterParts {
  readonly meter: ViewerMeter;
}

/**
 * Where nothing confirms a subscription, a server refuses a viewer by closing its new connection. So a join or a
 * reconnect is counted only once an event has come or the connection has lasted, though it is timed as usual.
 */
export class UnconfirmedJoins {
  readonly #parts: JoinParts;
  /** Oldest first. */
  readonly #waiting = new Map<number, Waiting>();

  constructor(parts: JoinParts) {
    this.#parts = parts;
  }

  /** Call before the ledger is told of the connection's subscriptions. */
  opened(viewer: number): void {
    const { clock, ledger } = this.#parts;
    const untilMs = clock.atMs + UNCONFIRMED_GRACE_MS;
    this.#waiting.set(viewer, { untilMs, isFirst: !ledger.wasSubscribed(viewer), liveAtMs: NaN });
  }

  /** All the viewer's subscriptions have become live, confirmed or not. */
  caughtUp(viewer: number): void {
    const { atMs } = this.#parts.clock;
    const waiting = this.#waiting.get(viewer);
    if (waiting === undefined) this.#count(viewer, atMs);
    else waiting.liveAtMs = atMs;
  }

  /** Whether the viewer was live by this time, on a connection that may yet count. */
  wasLiveBy(viewer: number, atMs: number): boolean {
    return (this.#waiting.get(viewer)?.liveAtMs ?? NaN) <= atMs;
  }

  /** The server has not refused the viewer. It is called for each event. */
  accept(viewer: number): void {
    const waiting = this.#waiting.size === 0 ? undefined : this.#waiting.get(viewer);
    if (waiting === undefined) return;
    this.#waiting.delete(viewer);
    if (!Number.isNaN(waiting.liveAtMs)) this.#count(viewer, waiting.liveAtMs);
  }

  /** The connection has ended. Gives whether that was a refusal. */
  ended(viewer: number): boolean {
    const { clock, ledger } = this.#parts;
    const waiting = this.#waiting.get(viewer);
    if (waiting === undefined || clock.now() >= waiting.untilMs) {
      this.accept(viewer);
      return false;
    }
    this.#waiting.delete(viewer);
    if (waiting.isFirst) ledger.refused(viewer);
    return true;
  }

  beat(nowMs: number): void {
    for (const [viewer, { untilMs }] of this.#waiting) {
      if (nowMs < untilMs) return;
      this.accept(viewer);
    }
  }

  #count(viewer: number, atMs: number): void {
    this.#parts.table.failures[viewer] = 0;
    this.#parts.meter.caughtUp(viewer, atMs);
  }
}
