import type { Random } from '../../contract/random.ts';
import type { Link } from '../../contract/scenario.ts';
import type { Socket } from '../sockets/socket.ts';
import type { WorkerClock } from '../worker/worker-clock.ts';

interface Carried {
  readonly dueAtMs: number;
  readonly errorMs: number;
  readonly lastErrorMs: number;
  readonly deliver: () => void;
}

interface Line {
  socket: Pick<Socket, 'setPaused'>;
  /** What has been read and is still on its way, in order. */
  readonly queue: Carried[];
  deliveryTimer?: NodeJS.Timeout | undefined;
  /** Set while the last read is still using up the bandwidth. */
  busyTimer?: NodeJS.Timeout | undefined;
}

/** A capped link reads a tenth of a second's worth at a time, so that the rest stays in the socket as back-pressure. */
const READS_PER_SECOND = 10;
const WAKES_AT_ONCE = 16;
const WAKE_EVERY_MS = 5;
const BROADCAST_PAUSE_MS = 15;
const LONGEST_YIELD_MS = 250;

/** The poor link of one group's viewers. There is no proxy: a viewer that cannot take more stops reading its socket. */
export class ImpairedLink {
  readonly readBytes: number;
  isSilent = false;
  readonly #link: Link;
  readonly #clock: WorkerClock;
  readonly #random: Random;
  readonly #lines = new Map<number, Line>();
  #isStalled = false;

  constructor(link: Link, clock: WorkerClock, random: Random) {
    this.#link = link;
    this.#clock = clock;
    this.#random = random;
    this.readBytes = Math.ceil((link.bandwidth ?? Infinity) / READS_PER_SECOND);
  }

  attach(viewer: number, socket: Line['socket']): void {
    this.detach(viewer);
    const line: Line = { socket, queue: [] };
    this.#lines.set(viewer, line);
    this.#setFlow(line);
  }

  /** The viewer reads from something else from now on, and still gets what is on its way. */
  move(viewer: number, socket: Line['socket']): void {
    const line = this.#lines.get(viewer);
    if (line === undefined) return;
    line.socket = socket;
    this.#setFlow(line);
  }

  detach(viewer: number): void {
    const line = this.#lines.get(viewer);
    if (line === undefined) return;
    clearTimeout(line.deliveryTimer);
    clearTimeout(line.busyTimer);
    line.queue.length = 0;
    this.#lines.delete(viewer);
  }

  setStalled(isStalled: boolean): void {
    this.#isStalled = isStalled;
    if (isStalled) for (const line of this.#lines.values()) this.#setFlow(line);
    else this.#wake([...this.#lines.values()], this.#clock.now() + LONGEST_YIELD_MS);
  }

  /**
   * Each viewer that wakes has a backlog to read, and often a dead connection to replace. All at once, that would hold
   * up this worker's healthy viewers and look like the target's doing. So they wake a few at a time, between broadcasts.
   */
  #wake(lines: Line[], yieldUntilMs: number): void {
    const nowMs = this.#clock.now();
    const isBroadcasting = nowMs - this.#clock.broadcastAtMs < BROADCAST_PAUSE_MS;
    if (!isBroadcasting || nowMs > yieldUntilMs) for (const line of lines.splice(-WAKES_AT_ONCE)) this.#setFlow(line);
    if (lines.length > 0) setTimeout(() => this.#wake(lines, yieldUntilMs), WAKE_EVERY_MS);
  }

  setSilent(isSilent: boolean): void {
    this.isSilent = isSilent;
    for (const line of this.#lines.values()) this.#setFlow(line);
  }

  /** Runs `deliver` once `bytes` would have crossed the link, and after all that went before. */
  carry(viewer: number, bytes: number, deliver: () => void): void {
    const line = this.#lines.get(viewer);
    if (line === undefined) return;
    const { bandwidth, latency = 0, jitter = 0 } = this.#link;
    const transferMs = bandwidth === undefined ? 0 : (1000 * bytes) / bandwidth;
    const delayMs = transferMs + latency + jitter * this.#random();
    if (delayMs === 0 && line.queue.length === 0) {
      deliver();
      return;
    }
    if (transferMs > 0) {
      clearTimeout(line.busyTimer);
      line.busyTimer = setTimeout(() => {
        line.busyTimer = undefined;
        this.#setFlow(line);
      }, transferMs);
      this.#setFlow(line);
    }
    const { arrivedAtMs, arrivalErrorMs: errorMs, lastErrorMs } = this.#clock;
    const dueAtMs = Math.max(arrivedAtMs + delayMs, line.queue.at(-1)?.dueAtMs ?? 0);
    if (line.queue.push({ dueAtMs, errorMs, lastErrorMs, deliver }) === 1) this.#deliverDue(line);
  }

  #deliverDue(line: Line): void {
    for (let next = line.queue[0]; next !== undefined; next = line.queue[0]) {
      const waitMs = next.dueAtMs - this.#clock.now();
      if (waitMs > 0) {
        line.deliveryTimer = setTimeout(() => this.#deliverDue(line), Math.ceil(waitMs));
        return;
      }
      line.queue.shift();
      this.#clock.delayed(next.dueAtMs, next.errorMs, next.lastErrorMs);
      next.deliver();
    }
  }

  #setFlow(line: Line): void {
    line.socket.setPaused(this.#isStalled || this.isSilent || line.busyTimer !== undefined);
  }
}
