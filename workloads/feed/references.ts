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

/** Reads references where they lie, since an open looks through a whole list and needs only a part of it. */
export class PackedReferences {
  readonly length: number;
  readonly #bytes: Buffer;
  readonly #view: DataView;

  constructor(bytes: Buffer) {
    this.length = bytes.length / REFERENCE_BYTES;
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  post(index: number): number {
    return this.#view.getUint32(index * REFERENCE_BYTES);
  }

  atMs(index: number): number {
    return this.#view.getFloat64(index * REFERENCE_BYTES + 4);
  }

  flags(index: number): number {
    return this.#view.getUint32(index * REFERENCE_BYTES + 12);
  }

  concat(other: PackedReferences): PackedReferences {
    return new PackedReferences(Buffer.concat([this.#bytes, other.#bytes]));
  }

  at(index: number): Reference {
    return { post: this.post(index), atMs: this.atMs(index), flags: this.flags(index) };
  }

  *[Symbol.iterator](): Iterator<Reference> {
    for (let index = 0; index < this.length; index++) yield this.at(index);
  }
}
