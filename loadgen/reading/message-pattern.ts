import { afterSpace, COLON, hasAt, LONG_BYTES, NONE, QUOTE, stringEnd, valueEnd } from './json-value.ts';

/** A longer value is left to `JSON.parse`, which is faster on long text. */
const LONGEST_SCANNED_BYTES = 1024;

/**
 * A JSON message with holes in place of the values that nothing reads. Another message that fits it is valid JSON
 * too, and reads the same, so a payload that names each viewer need not be parsed for each.
 */
export class MessagePattern {
  readonly #json: Buffer;
  /** Flat pairs of start and end. */
  readonly #holes: number[] = [];

  /** `json` must be valid. A value stays if its key, at any depth, is in `keysRead`, or if it has no key. */
  constructor(json: Buffer, keysRead: ReadonlySet<string>) {
    this.#json = json;
    for (let at = json.indexOf(QUOTE); at !== NONE; at = json.indexOf(QUOTE, at)) {
      const keyAt = at;
      at = afterSpace(json, stringEnd(json, keyAt, json.length), json.length);
      if (json[at] !== COLON || keysRead.has(JSON.parse(json.toString('utf8', keyAt, at)))) continue;
      const valueAt = afterSpace(json, at + 1, json.length);
      const holeEnd = valueEnd(json, valueAt, json.length);
      if (holeEnd === NONE) continue;
      this.#holes.push(valueAt, holeEnd);
      at = holeEnd;
    }
  }

  fits(bytes: Buffer, start: number, end: number): boolean {
    const json = this.#json;
    const holes = this.#holes;
    let at = start;
    let from = 0;
    for (let hole = 0; hole < holes.length; hole += 2) {
      if (!hasAt(bytes, at, end, json, from, holes[hole]!)) return false;
      at += holes[hole]! - from;
      from = holes[hole + 1]!;
      const length = from - holes[hole]!;
      const isUnchanged = length >= LONG_BYTES && hasAt(bytes, at, end, json, from - length, from);
      at = isUnchanged ? at + length : valueEnd(bytes, at, Math.min(end, at + LONGEST_SCANNED_BYTES));
      if (at === NONE) return false;
    }
    return end - at === json.length - from && hasAt(bytes, at, end, json, from, json.length);
  }
}
