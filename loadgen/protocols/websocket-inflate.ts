import { constants, inflateRawSync } from 'node:zlib';
import { inflationError } from '../http/content-coding.ts';

const WINDOW_BYTES = 32 * 1024;
const CACHE_SLOTS = 256;
const MAX_CACHED_BYTES = 64 * 1024;

/** What a compressed message may refer back to. Never changed, so viewers with the same history share one. */
interface Window {
  readonly id: number;
  readonly bytes: Buffer;
}

interface Inflation {
  readonly before: Window | undefined;
  readonly compressed: Buffer;
  readonly message: Buffer;
  readonly after: Window | undefined;
}

const EMPTY_WINDOW: Window = { id: 1, bytes: Buffer.alloc(0) };

/**
 * permessage-deflate, without a zlib stream for each viewer: those are asynchronous, and so would add a wait to every
 * age. The same bytes after the same history are inflated once, and found again with no allocation.
 */
export class Inflater {
  private readonly maxBytes: number;
  /** A viewer has a window only if its connection uses context takeover. */
  private readonly windows = new Map<number, Window>();
  private readonly cache = new Array<Inflation | undefined>(CACHE_SLOTS).fill(undefined);
  private lastWindowId = EMPTY_WINDOW.id;

  constructor(maxBytes: number) {
    this.maxBytes = Math.floor(maxBytes);
  }

  takeOverContext(viewer: number): void {
    this.windows.set(viewer, EMPTY_WINDOW);
  }

  stop(viewer: number): void {
    this.windows.delete(viewer);
  }

  /** The result is shared: do not change it. */
  inflate(viewer: number, bytes: Buffer, start: number, end: number): Buffer {
    const before = this.windows.get(viewer);
    let hash = before?.id ?? 0;
    for (let at = start; at < end; at++) hash = (Math.imul(hash, 31) + bytes[at]!) | 0;
    const slot = hash & (CACHE_SLOTS - 1);
    let found = this.cache[slot];
    if (found === undefined || found.before !== before || found.compressed.compare(bytes, start, end) !== 0) {
      const compressed = Buffer.from(bytes.subarray(start, end));
      const message = this.inflateAfresh(compressed, before);
      found = { before, compressed, message, after: before && this.slide(before, message) };
      this.keep(slot, found);
    }
    if (found.after !== undefined) this.windows.set(viewer, found.after);
    return found.message;
  }

  /** The cache holds one large message at a time, which bounds its memory. */
  private keep(slot: number, inflation: Inflation): void {
    if (isLarge(inflation)) {
      const other = this.cache.findIndex((entry) => entry !== undefined && isLarge(entry));
      if (other >= 0) this.cache[other] = undefined;
    }
    this.cache[slot] = inflation;
  }

  private inflateAfresh(compressed: Buffer, window: Window | undefined): Buffer {
    try {
      // A sync flush gives all the output without the four bytes that the sender took off the end.
      return inflateRawSync(compressed, {
        finishFlush: constants.Z_SYNC_FLUSH,
        maxOutputLength: this.maxBytes,
        chunkSize: Math.max(1024, compressed.length * 4),
        dictionary: window?.bytes.length ? window.bytes : undefined,
      });
    } catch (error) {
      throw inflationError(error, 'message too large');
    }
  }

  private slide(window: Window, message: Buffer): Window {
    const newer = message.subarray(-WINDOW_BYTES);
    const older = window.bytes.subarray(Math.max(0, window.bytes.length + newer.length - WINDOW_BYTES));
    return { id: ++this.lastWindowId, bytes: Buffer.concat([older, newer]) };
  }
}

function isLarge({ compressed, message }: Inflation): boolean {
  return compressed.length + message.length > MAX_CACHED_BYTES;
}
