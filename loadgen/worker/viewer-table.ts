import type { Picture } from '../../contract/viewer.ts';

/** A viewer's connection. */
export const PHASE = { notDue: 0, away: 1, connecting: 2, open: 3, subscribed: 4, gone: 5 } as const;

/** `abandoned` is a join that the generator itself could not make. It never counts against the target. */
export const JOIN = { pending: 0, joined: 1, failed: 2, abandoned: 3 } as const;

/** What a worker knows of each viewer, in typed arrays, so that a crowd costs the collector nothing. */
export class ViewerTable {
  readonly phase: Uint8Array;
  readonly join: Uint8Array;
  /** Changes whenever the connection ends, which cancels all that was waiting on it. */
  readonly epoch: Uint32Array;
  /** Failures since it was last live. */
  readonly failures: Uint8Array;
  readonly isLive: Uint8Array;
  readonly sequence: Float64Array;
  readonly pictures: Picture[];
  /** When the current attempt to connect began. */
  readonly attemptAtMs: Float64Array;
  readonly heardAtMs: Float64Array;
  /** NaN unless it has been live and is now catching up. */
  readonly resyncAtMs: Float64Array;
  /** How much of its current join or resync has been spent waiting for this process. */
  readonly waitedMs: Float64Array;
  /** The URL that it was on when its current or last join or resync began. */
  readonly fellBehindAt: Uint16Array;
  readonly goneAtMs: Float64Array;

  constructor(size: number, initial: Picture) {
    this.phase = new Uint8Array(size);
    this.join = new Uint8Array(size);
    this.epoch = new Uint32Array(size);
    this.failures = new Uint8Array(size);
    this.isLive = new Uint8Array(size);
    this.sequence = new Float64Array(size).fill(NaN);
    this.pictures = new Array<Picture>(size).fill(initial);
    this.attemptAtMs = new Float64Array(size);
    this.heardAtMs = new Float64Array(size).fill(Infinity);
    this.resyncAtMs = new Float64Array(size).fill(NaN);
    this.waitedMs = new Float64Array(size);
    this.fellBehindAt = new Uint16Array(size);
    this.goneAtMs = new Float64Array(size).fill(Infinity);
  }
}
