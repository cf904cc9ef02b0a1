import type { Heartbeat } from '../../contract/protocol.ts';

/** A longer gap between two of the worker's beats was its own lag, in which the server's silence does not count. */
const LONGEST_GAP_BEATS = 4;
/** All viewers are looked at this many times in the shortest period that any of them has. */
const SWEEPS_PER_PERIOD = 20;

export interface HeartbeatListener {
  beat(viewer: number): void;
  timedOut(viewer: number): void;
}

/** When each connection is next to send a heartbeat, and how long it has heard nothing. */
export class Heartbeats {
  readonly #listener: HeartbeatListener;
  readonly #longestGapMs: number;
  /** Zero where there is none. */
  readonly #sendEveryMs: Float64Array;
  readonly #silenceMs: Float64Array;
  readonly #sendAtMs: Float64Array;
  /** A value of `#awakeMs`. */
  readonly #heardAtMs: Float64Array;
  /** The time for which this process has been able to read. */
  #awakeMs = 0;
  #advancedAtMs = -Infinity;
  #sweptAtMs = -Infinity;
  #shortestMs = Infinity;

  constructor(viewers: number, beatMs: number, listener: HeartbeatListener) {
    this.#longestGapMs = LONGEST_GAP_BEATS * beatMs;
    this.#listener = listener;
    this.#sendEveryMs = new Float64Array(viewers);
    this.#silenceMs = new Float64Array(viewers);
    this.#sendAtMs = new Float64Array(viewers);
    this.#heardAtMs = new Float64Array(viewers);
  }

  set(viewer: number, { sendEveryMs = 0, silenceMs = 0 }: Heartbeat, nowMs: number): void {
    if (sendEveryMs !== this.#sendEveryMs[viewer]) this.#sendAtMs[viewer] = nowMs + sendEveryMs;
    this.#sendEveryMs[viewer] = sendEveryMs;
    this.#silenceMs[viewer] = silenceMs;
    this.#shortestMs = Math.min(this.#shortestMs, sendEveryMs || Infinity, silenceMs || Infinity);
    this.heard(viewer);
  }

  clear(viewer: number): void {
    this.#sendEveryMs[viewer] = 0;
    this.#silenceMs[viewer] = 0;
  }

  heard(viewer: number): void {
    this.#heardAtMs[viewer] = this.#awakeMs;
  }

  /** Call at each of the worker's beats. */
  advance(nowMs: number): void {
    this.#awakeMs += Math.min(nowMs - this.#advancedAtMs, this.#longestGapMs);
    this.#advancedAtMs = nowMs;
    if (nowMs - this.#sweptAtMs < this.#shortestMs / SWEEPS_PER_PERIOD) return;
    this.#sweptAtMs = nowMs;
    for (let viewer = 0; viewer < this.#silenceMs.length; viewer++) {
      const silenceMs = this.#silenceMs[viewer]!;
      const everyMs = this.#sendEveryMs[viewer]!;
      // A read is dated by the beat before it, so it may be one gap newer than it seems.
      if (silenceMs > 0 && this.#awakeMs - this.#heardAtMs[viewer]! > silenceMs + this.#longestGapMs)
        this.#listener.timedOut(viewer);
      else if (everyMs > 0 && nowMs >= this.#sendAtMs[viewer]!) {
        this.#sendAtMs[viewer] = nowMs + everyMs - ((nowMs - this.#sendAtMs[viewer]!) % everyMs);
        this.#listener.beat(viewer);
      }
    }
  }
}
