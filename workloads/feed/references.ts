export const REFERENCE_BYTES = 16;

/** The reader wrote the post. */
export const OWN = 1;
/** The reader has been shown the post. */
export const SEEN = 2;

/** What a list holds of a post. It has no score, which would be stale in every copy by the next like. */
export interface Reference {
  readonly post: number;
  readonly atMs: number;
  readonly flags: number;
}

export function pack(references: readonly Reference[]): Buffer {
  const bytes = Buffer.allocUnsafe(references.length * REFERENCE_BYTES);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  references.forEach(({ post, atMs, flags }, index) => {
    const at = index * REFERENCE_BYTES;
    view.setUint32(at, post);
    view.setFloat64(at + 4, atMs);
    view.setUint32(at + 12, flags);
  });
  return bytes;
}

export function unpack(bytes: Buffer): Reference[] {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const references: Reference[] = [];
  for (let at = 0; at < bytes.length; at += REFERENCE_BYTES)
    references.push({ post: view.getUint32(at), atMs: view.getFloat64(at + 4), flags: view.getUint32(at + 12) });
  return references;
}
