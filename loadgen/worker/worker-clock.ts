import { performance } from 'node:perf_hooks';
import { performanceOffsetMs } from '../machine-clock.ts';
import { runTimetable, type Timetable } from '../scheduler.ts';
import type { Tally } from '../tally/tally.ts';

/** A timer may fire this late even in an idle process. */
const TIMER_GRAIN_MS = 2;
const NAP_MS = 0.5;
/** A worker does not pause after a batch this large, since it is already behind. */
const NAP_BELOW_READS = 256;
/** After this many reads a broadcast is several milliseconds old, so a longer pause adds little to its ages. */
const LONG_BROADCAST_READS = 1000;
const LONG_NAP_MS = 1;

/**
 * A worker's clock, which also measures the worker's own lateness. For each read it knows how long the bytes may have
 * waited for this process, which is the generator's share of their age.
 */
export class WorkerClock {
  /** When the bytes in hand were read, and the most that they can have waited. */
  atMs = 0;
  lagMs = 0;
  /** When a broadcast was last seen in progress. */
  readAheadAtMs = -Infinity;
  /** Reads what came during the nap, outside the event loop's poll, and gives the number of reads. */
  afterNap: () => number = () => 0;

  readonly #tally: Tally;
  readonly #napCell = new Int32Array(new SharedArrayBuffer(4));
  #originMs = 0;
  #beatMs = Infinity;
  #timer: NodeJS.Timeout | undefined;
  #reads = 0;
  /** Of the broadcast in progress. */
  #readsAhead = 0;
  #waitingSinceMs = 0;
  #batchAtMs = -Infinity;
  #beatAtMs = 0;
  #previousBeatAtMs = 0;
  #idleMs = 0;

  constructor(tally: Tally) {
    this.#tally = tally;
  }

  /** Time since the start of the run, which may be negative. */
  now(): number {
    return performance.now() - this.#originMs;
  }

  /** `startsAtMs` is on the machine clock. `onBeat` is then called every `beatMs`. */
  start(startsAtMs: number, onBeat: (nowMs: number) => void, beatMs: number): void {
    this.#beatMs = beatMs;
    this.#originMs = startsAtMs + performanceOffsetMs();
    this.#beatAtMs = this.now();
    this.#previousBeatAtMs = this.#beatAtMs;
    this.#timer = setInterval(() => {
      const nowMs = this.now();
      this.late(nowMs, nowMs - this.#beatAtMs - beatMs);
      this.#previousBeatAtMs = this.#beatAtMs;
      this.#beatAtMs = nowMs;
      this.#idleMs = performance.nodeTiming.idleTime;
      onBeat(nowMs);
    }, beatMs);
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  /** Records that something was done `lagMs` after it was due. */
  late(nowMs: number, lagMs: number): void {
    this.#tally.at(nowMs).sample('lag', lagMs, 0, 1);
  }

  /** Runs a timetable, and records how late each of its turns is. */
  run({ dueAtMs, fire }: Timetable): Promise<void> {
    const fireAndRecord: Timetable['fire'] = (slot, atMs, lagMs) => {
      this.late(atMs + lagMs, lagMs);
      fire(slot, atMs, lagMs);
    };
    return runTimetable({ dueAtMs, fire: fireAndRecord }, this);
  }

  /** Call before handling each read. Only the first of a batch allocates. */
  read(): void {
    const nowMs = this.now();
    if (this.#reads++ === 0) this.#beginBatch(nowMs);
    this.atMs = nowMs;
    this.lagMs = nowMs - this.#waitingSinceMs;
  }

  /** Call before handling each of `afterNap`'s reads. Reads cannot share a time: the process may be descheduled. */
  readAhead(): void {
    this.atMs = this.now();
    this.lagMs = this.atMs - this.#batchAtMs;
  }

  /** Call before handling bytes that were delayed on purpose. `lagMs` is how much later than planned they come. */
  stamp(lagMs: number): void {
    this.atMs = this.now();
    this.lagMs = lagMs;
  }

  #beginBatch(nowMs: number): void {
    // If the loop slept, nothing was waiting. If not, these bytes came after the last poll that is known to have run.
    const slept = performance.nodeTiming.idleTime - this.#idleMs > 0.05;
    const sinceMs = slept ? nowMs : Math.max(this.#batchAtMs, this.#previousBeatAtMs);
    // A process that was stopped or starved of CPU also looks asleep, but has missed its beat.
    const missedBeat = nowMs - this.#beatAtMs > this.#beatMs + TIMER_GRAIN_MS;
    this.#waitingSinceMs = missedBeat && slept ? this.#beatAtMs : sinceMs;
    this.#batchAtMs = nowMs;
    setImmediate(this.#endBatch);
  }

  readonly #endBatch = (): void => {
    this.#tally.at(this.atMs).sample('lag', this.lagMs, 0, this.#reads);
    // A reader that wakes for each packet makes the sender pay for each wake-up, which doubles the target's cost and
    // so the age that is measured. The nap shows in the next batch's lag.
    const isLongBroadcast = this.#readsAhead >= LONG_BROADCAST_READS;
    if (this.#reads < NAP_BELOW_READS) Atomics.wait(this.#napCell, 0, 0, isLongBroadcast ? LONG_NAP_MS : NAP_MS);
    const readsAhead = this.afterNap();
    this.#readsAhead = readsAhead === 0 ? 0 : this.#readsAhead + readsAhead;
    if (readsAhead > 0) {
      this.readAheadAtMs = this.atMs;
      this.#tally.at(this.atMs).sample('lag', this.lagMs, 0, readsAhead);
    }
    this.#reads = 0;
    this.#idleMs = performance.nodeTiming.idleTime;
  };
}
