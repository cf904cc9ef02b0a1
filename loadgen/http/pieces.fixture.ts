import fc from 'fast-check';

export const SEEDED = { seed: 20_240_611, numRuns: 300 };

/** Sizes of reads, used in turn: from single bytes to everything at once. */
export const readSizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 12 }), fc.integer({ min: 1, max: 60_000 })), {
  minLength: 1,
  maxLength: 8,
});

const shared = Buffer.alloc(65_536);

/** Hands over the stream as a worker does: from the middle of one buffer, which is overwritten after each read. */
export function inPieces(
  stream: Buffer | string,
  sizes: readonly number[],
  read: (bytes: Buffer, start: number, end: number) => void,
) {
  const bytes = Buffer.from(stream);
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    const size = bytes.copy(shared, 7, at, Math.min(bytes.length, at + sizes[turn % sizes.length]!));
    read(shared, 7, 7 + size);
    shared.fill(turn % 2 ? '\n' : '"', 0, size + 16);
    at += size;
  }
}

/** A valid stream with a few bytes changed, which gets much further into a parser than noise does. */
export function corrupted(stream: Buffer | string) {
  const edits = fc.array(fc.tuple(fc.nat(Buffer.byteLength(stream) - 1), fc.nat(255)), { minLength: 1, maxLength: 5 });
  return fc.tuple(edits, fc.uint8Array()).map(([changes, tail]) => {
    const bytes = Buffer.concat([Buffer.from(stream), tail]);
    for (const [at, value] of changes) bytes[at] = value;
    return bytes;
  });
}
