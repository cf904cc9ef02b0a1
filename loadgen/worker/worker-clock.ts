import { performance } from 'node:perf_hooks';
import { performanceOffsetMs } from '../machine-clock.ts';
import { runTimetable, type Timetable } from '../scheduler.ts';
import type { Tally } from '../tally/tally.ts';

/** A timer may fire this late even in an idle process. */
const TIMER_GRAIN_MS = 2;
const NAP_MS = 0.5;
/** A worker does not pause after a batch this large, since it is already behind. */
const NAP_BELOW_READS = 256;
/** Nor does it pause while reads are few, when the pause would cost more than the wake-ups that it saves. */
const NAP_FROM_READS = 8;
const HALF_LIFE_MS = 1;
/** After this many reads in a row, each of another socket, a broadcast is under way. */
const BROADCAST_READS = 200;
/** The pause during a broadcast that the kernel stamps. It adds nothing to the ages. */
const STAMPED_NAP_MS = 2;
/** A socket that is read twice in this time is on a fast feed or in a handshake, either of which a long pause would slow. */
const REREAD_MS = 20;

/**
 * A worker's clock, which also measures the worker's own lateness. For each read it knows when the bytes arrived, or else
 * how long they may have waited for this process, which is the generator's share of their age.
 */
export class WorkerClock {
  /** When the bytes in hand were read, and the most that they can have waited. */
  atMs = 0;
  lagMs = 0;
  /** When the message in hand had reached this machine, and by how much it may have been sooner. */
  arrivedAtMs = 0;
  arrivalErrorMs = 0;
  /** That error for the message with which the read ends. The kernel stamps a read by its last packet. */
  lastErrorMs = 0;
  /** The earliest that the bytes of this batch of reads can have arrived. */
  waitingSinceMs = 0;
  /** When a broadcast was last seen in progress. */
  broadcastAtMs = -Infinity;

  readonly #tally: Tally;
  readonly #napCell = new Int32Array(new SharedArrayBuffer(4));
  #originMs = 0;
  #beatMs = Infinity;
  #timer: NodeJS.Timeout | undefined;
  #reads = 0;
  /** A count in which each read weighs half as much after every `HALF_LIFE_MS`. */
  #recentReads = 0;
  #endedAtMs = -Infinity;
  #isStamping = false;
  /** Of the broadcast in progress. */
  #readsInRow = 0;
  /** Every socket had been read to its end by this time, however long the event loop then seemed to sleep. */
  #polledAtMs = -Infinity;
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

  countHandshake(isResumed: boolean): void {
    this.#tally.at(this.atMs).count(isResumed ? 'tls:resumed' : 'tls:full', 1);
  }

  /** Call before handling each read that Node's event loop made. Only the first of a batch allocates. */
  read(): void {
    if (this.#reads === 0) {
      this.beginBatch();
      setImmediate(() => this.endBatch());
    }
    this.readUnstamped();
    this.#readsInRow++;
  }

  /** Call within a batch, before handling something that has no arrival time. */
  readUnstamped(): void {
    this.#reads++;
    this.atMs = this.now();
    this.#waited(this.atMs - this.waitingSinceMs);
  }

  /**
   * Call within a batch, before handling bytes whose last packet the kernel stamped. The socket had nothing waiting at
   * `emptyAtMs`. An earlier backlog may have held up the sender for `heldUpMs`, and so may this read's own unless
   * `isExact`.
   */
  readStamped(stampMs: number, emptyAtMs: number, heldUpMs: number, isExact: boolean): void {
    const nowMs = this.now();
    // A stamp from before the socket was last empty is of a packet that overtook a lost one, or that was left waiting on
    // purpose. Its bytes could not be had until later.
    const isValid = stampMs >= this.#polledAtMs && stampMs >= emptyAtMs && stampMs <= nowMs;
    if (isValid && stampMs < this.waitingSinceMs) this.waitingSinceMs = stampMs;
    const sinceMs = Math.max(this.waitingSinceMs, emptyAtMs);
    this.#reads++;
    this.#isStamping = isValid;
    this.#readsInRow = nowMs - emptyAtMs < REREAD_MS ? 0 : this.#readsInRow + 1;
    this.atMs = nowMs;
    this.lagMs = nowMs - sinceMs;
    this.arrivedAtMs = isValid ? stampMs : nowMs;
    this.arrivalErrorMs = this.arrivedAtMs - sinceMs + heldUpMs;
    this.lastErrorMs = isValid && isExact ? heldUpMs : this.arrivalErrorMs;
  }

  /** The read's last packet may have held something other than the bytes in hand. */
  mayEndUnseen(): void {
    this.lastErrorMs = this.arrivalErrorMs;
  }

  /** The message in hand is the one with which the read ends. */
  reachedLast(): void {
    this.lagMs = Math.min(this.lagMs, this.atMs - this.arrivedAtMs + this.lastErrorMs);
    this.arrivalErrorMs = this.lastErrorMs;
  }

  /** Call before handling something that is not a read. `lagMs` is how much later than planned it comes. */
  stamp(lagMs: number): void {
    this.atMs = this.now();
    this.#waited(lagMs);
  }

  /** Call before handling bytes that were delayed on purpose, with the errors that their read had. */
  delayed(dueAtMs: number, errorMs: number, lastErrorMs: number): void {
    this.stamp(this.now() - dueAtMs + errorMs);
    this.arrivedAtMs = dueAtMs;
    this.arrivalErrorMs = errorMs;
    this.lastErrorMs = lastErrorMs;
  }

  beginBatch(): void {
    const nowMs = this.now();
    // If the loop slept, nothing was waiting. If not, these bytes came after the last poll that is known to have run.
    const slept = performance.nodeTiming.idleTime - this.#idleMs > 0.05;
    // A process that was stopped or starved of CPU also looks asleep, but has missed its beat.
    const missedBeat = nowMs - this.#beatAtMs > this.#beatMs + TIMER_GRAIN_MS;
    if (nowMs - this.atMs > REREAD_MS) this.#readsInRow = 0;
    this.#polledAtMs = Math.max(this.#batchAtMs, this.#previousBeatAtMs);
    this.waitingSinceMs = slept ? (missedBeat ? this.#beatAtMs : nowMs) : this.#polledAtMs;
    this.#batchAtMs = nowMs;
    this.atMs = nowMs;
  }

  endBatch(): void {
    const reads = this.#reads;
    if (reads === 0) return;
    this.#reads = 0;
    this.#tally.at(this.atMs).sample('lag', this.lagMs, 0, reads);
    this.#recentReads = reads + this.#recentReads * 2 ** ((this.#endedAtMs - this.atMs) / HALF_LIFE_MS);
    this.#endedAtMs = this.atMs;
    const isBroadcast = this.#readsInRow >= BROADCAST_READS;
    if (isBroadcast) this.broadcastAtMs = this.atMs;
    // A reader that wakes for each packet makes the sender pay for each wake-up, which doubles the target's cost and
    // so the age that is measured. The nap shows in the next batch's lag.
    if (isBroadcast && this.#isStamping)
      Atomics.wait(this.#napCell, 0, 0, STAMPED_NAP_MS - (this.atMs - this.#batchAtMs));
    else if (reads < NAP_BELOW_READS && this.#recentReads >= NAP_FROM_READS) Atomics.wait(this.#napCell, 0, 0, NAP_MS);
    this.#idleMs = performance.nodeTiming.idleTime;
  }

  #waited(lagMs: number): void {
    this.lagMs = lagMs;
    this.arrivedAtMs = this.atMs;
    this.arrivalErrorMs = lagMs;
    this.lastErrorMs = lagMs;
  }
}
