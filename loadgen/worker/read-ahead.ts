import { readSync } from 'node:fs';

const NOBODY = -1;

export interface ReadAheadListener {
  /** `length` bytes are at the start of the shared buffer. */
  bytes(viewer: number, length: number): void;
  failed(viewer: number, error: Error): void;
}

/**
 * A server goes through its viewers in the same order for each broadcast. This learns that order, and during a
 * broadcast reads the sockets that are next in it directly, which spares Node's callback from native code: a fifth of
 * the cost of a delivery. A wrong guess costs one empty read, and the event loop still finds whatever is left.
 */
export class ReadAhead {
  /** Each viewer's descriptor, or -1 unless it is connected by a `BareSocket`. */
  readonly descriptors: Int32Array;
  readonly #buffer: Buffer;
  readonly #listener: ReadAheadListener;
  readonly #next: Int32Array;
  // These are kept by URL, since each server has its own order.
  readonly #last: Int32Array;
  /** Whether the last read was of the viewer that the learned order predicted. */
  readonly #isOnTrack: Uint8Array;

  constructor(viewers: number, endpoints: number, buffer: Buffer, listener: ReadAheadListener) {
    this.descriptors = new Int32Array(viewers).fill(NOBODY);
    this.#buffer = buffer;
    this.#listener = listener;
    this.#next = new Int32Array(viewers).fill(NOBODY);
    this.#last = new Int32Array(endpoints).fill(NOBODY);
    this.#isOnTrack = new Uint8Array(endpoints);
  }

  /** The event loop gave this viewer bytes. */
  learn(viewer: number, endpoint: number): void {
    const last = this.#last[endpoint]!;
    this.#last[endpoint] = viewer;
    if (last === NOBODY || last === viewer) return;
    this.#isOnTrack[endpoint] = this.#next[last] === viewer ? 1 : 0;
    this.#next[last] = viewer;
  }

  /** Follows each broadcast in progress as far as it has got, and gives the number of reads. Never call it in a poll. */
  follow(): number {
    let total = 0;
    for (let endpoint = 0; endpoint < this.#last.length; endpoint++) {
      if (this.#isOnTrack[endpoint] === 0) continue;
      const reads = this.#followOne(endpoint);
      if (reads === 0) this.#isOnTrack[endpoint] = 0;
      total += reads;
    }
    return total;
  }

  #followOne(endpoint: number): number {
    let reads = 0;
    // Each viewer is read once at most, so that a busy stream cannot starve the event loop.
    for (; reads < this.#next.length; reads++) {
      const viewer = this.#next[this.#last[endpoint]!]!;
      const length = viewer === NOBODY ? 0 : this.#read(viewer);
      if (length === 0) break;
      this.#last[endpoint] = viewer;
      this.#listener.bytes(viewer, length);
    }
    return reads;
  }

  /** The end of a stream reads as 0, and the event loop still sees it. Reading clears an error, so this reports it. */
  #read(viewer: number): number {
    const descriptor = this.descriptors[viewer]!;
    if (descriptor === NOBODY) return 0;
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    try {
      return readSync(descriptor, this.#buffer, 0, this.#buffer.length, null);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') this.#listener.failed(viewer, error as Error);
      return 0;
    } finally {
      Error.stackTraceLimit = stackTraceLimit;
    }
  }
}
