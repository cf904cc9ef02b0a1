const NOTHING = Buffer.alloc(0);

/** The bytes that each viewer has to keep from one read to the next. A viewer that keeps none has no buffer. */
export class HeldBytes {
  private readonly sizes: Uint32Array;
  private readonly buffers = new Map<number, Buffer>();

  constructor(viewers: number) {
    this.sizes = new Uint32Array(viewers);
  }

  size(viewer: number): number {
    return this.sizes[viewer]!;
  }

  /** Returns the viewer's buffer, whose first `size` bytes count. Room at most doubles, so copying is linear. */
  append(viewer: number, bytes: Buffer, start: number, end: number): Buffer {
    const size = this.sizes[viewer]!;
    const needed = size + end - start;
    let buffer = this.buffers.get(viewer) ?? NOTHING;
    if (needed > buffer.length) {
      const larger = Buffer.allocUnsafe(Math.max(needed, buffer.length * 2));
      buffer.copy(larger, 0, 0, size);
      buffer = larger;
      this.buffers.set(viewer, larger);
    }
    bytes.copy(buffer, size, start, end);
    this.sizes[viewer] = needed;
    return buffer;
  }

  /** A released buffer is never used again, so what was read from it stays valid. */
  release(viewer: number): void {
    if (this.sizes[viewer] === 0) return;
    this.sizes[viewer] = 0;
    this.buffers.delete(viewer);
  }

  /** Releases the viewer's bytes and returns them. */
  take(viewer: number): Buffer {
    const bytes = (this.buffers.get(viewer) ?? NOTHING).subarray(0, this.sizes[viewer]);
    this.release(viewer);
    return bytes;
  }
}
