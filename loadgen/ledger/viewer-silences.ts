import type { Recorder } from '../tally/tally.ts';
import type { Subscriptions } from './subscriptions.ts';

export interface SilenceLimit {
  readonly maxSilenceMs: number;
  readonly durationMs: number;
  /** A viewer on a poor link may well hear nothing, so its silences are not counted. */
  hasPoorLink(viewer: number): boolean;
}

/** Counts the times that a subscription got nothing new for longer than `target.maxSilence`. */
export class ViewerSilences {
  readonly #limit: SilenceLimit;
  readonly #subscriptions: Subscriptions;
  readonly #recorder: Recorder;
  readonly #heardAtMs: Float64Array;
  readonly #topics = new Set<number>();

  constructor(limit: SilenceLimit, subscriptions: Subscriptions, size: number, recorder: Recorder) {
    this.#limit = limit;
    this.#subscriptions = subscriptions;
    this.#recorder = recorder;
    this.#heardAtMs = new Float64Array(size).fill(Infinity);
  }

  /** The topics on which a silence was counted. */
  get topics(): number[] {
    return [...this.#topics];
  }

  begin(subscription: number, atMs: number): void {
    this.#heardAtMs[subscription] = atMs;
  }

  withdraw(subscription: number): void {
    this.#heardAtMs[subscription] = Infinity;
  }

  heard(viewer: number, subscription: number, atMs: number, lagMs: number): void {
    const sinceMs = this.#heardAtMs[subscription]!;
    if (sinceMs === Infinity) return;
    this.#heardAtMs[subscription] = Math.max(sinceMs, atMs);
    const { maxSilenceMs, durationMs } = this.#limit;
    if (atMs - sinceMs <= maxSilenceMs) return;
    const quietMs = Math.min(atMs - lagMs, this.#subscriptions.untilMs(subscription), durationMs) - sinceMs;
    if (quietMs <= maxSilenceMs || this.#limit.hasPoorLink(viewer)) return;
    this.#recorder.count(viewer, 'silences', sinceMs, 1);
    this.#topics.add(this.#subscriptions.topic(subscription));
  }

  end(viewer: number, subscription: number, atMs: number): void {
    this.heard(viewer, subscription, atMs, 0);
    this.#heardAtMs[subscription] = Infinity;
  }
}
