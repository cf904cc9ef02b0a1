const REMEMBERED = 8;
/** After this many misses in a row the payloads are taken to differ for each viewer, and most are no longer compared. */
const MISSES_TO_GIVE_UP = 32;
const RETRY_EVERY = 64;

interface Remembered<Value> {
  readonly bytes: Buffer;
  readonly id: string | undefined;
  readonly value: Value;
}

/** Nearly every viewer of a topic gets the same bytes, so they are decoded once and only compared for the others. */
export class DecodeCache<Value> {
  readonly #decode: (bytes: Buffer, start: number, end: number, id: string | undefined) => Value;
  readonly #recent: Remembered<Value>[] = [];
  #lastHit = 0;
  #next = 0;
  #misses = 0;

  constructor(decode: (bytes: Buffer, start: number, end: number, id: string | undefined) => Value) {
    this.#decode = decode;
  }

  /** A hit allocates nothing. */
  get(bytes: Buffer, start: number, end: number, id?: string): Value {
    if (this.#misses > MISSES_TO_GIVE_UP && this.#misses % RETRY_EVERY > 1) {
      this.#misses++;
      return this.#decode(bytes, start, end, id);
    }
    const recent = this.#recent;
    for (let step = 0; step < recent.length; step++) {
      const index = (this.#lastHit + step) % recent.length;
      const known = recent[index]!;
      if (known.bytes.length === end - start && known.id === id && known.bytes.compare(bytes, start, end) === 0) {
        this.#lastHit = index;
        this.#misses = 0;
        return known.value;
      }
    }
    this.#misses++;
    const value = this.#decode(bytes, start, end, id);
    this.#lastHit = this.#next;
    this.#next = (this.#next + 1) % REMEMBERED;
    recent[this.#lastHit] = { bytes: Buffer.from(bytes.subarray(start, end)), id, value };
    return value;
  }
}
