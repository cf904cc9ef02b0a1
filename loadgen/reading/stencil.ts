const NONE = -1;
const [QUOTE, BACKSLASH, COLON, MINUS, PLUS, DOT, ZERO, NINE, LETTER_E, SPACE] = [
  0x22, 0x5c, 0x3a, 0x2d, 0x2b, 0x2e, 0x30, 0x39, 0x65, 0x20,
] as const;
const LOWER_CASE = 0x20;
const ESCAPE = /^\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/;
const WORDS = ['true', 'false', 'null'].map((word) => Buffer.from(word));

function hasAt(bytes: Buffer, at: number, end: number, known: Buffer, from: number, to: number): boolean {
  if (to - from > end - at) return false;
  for (let offset = 0; offset < to - from; offset++) if (bytes[at + offset] !== known[from + offset]) return false;
  return true;
}

function stringEnd(bytes: Buffer, start: number, end: number): number {
  for (let at = start + 1; at < end; at++) {
    const byte = bytes[at]!;
    if (byte > QUOTE && byte !== BACKSLASH) continue;
    if (byte === QUOTE) return at + 1;
    if (byte < SPACE || (byte === BACKSLASH && !ESCAPE.test(bytes.toString('latin1', at++, at + 5)))) break;
  }
  return NONE;
}

function digitsEnd(bytes: Buffer, start: number, end: number): number {
  let at = start;
  while (at < end && bytes[at]! >= ZERO && bytes[at]! <= NINE) at++;
  return at > start ? at : NONE;
}

function numberEnd(bytes: Buffer, start: number, end: number): number {
  let at = bytes[start] === MINUS ? start + 1 : start;
  at = at < end && bytes[at] === ZERO ? at + 1 : digitsEnd(bytes, at, end);
  if (at !== NONE && at < end && bytes[at] === DOT) at = digitsEnd(bytes, at + 1, end);
  if (at === NONE || at === end || (bytes[at]! | LOWER_CASE) !== LETTER_E) return at;
  return digitsEnd(bytes, at + (bytes[at + 1] === PLUS || bytes[at + 1] === MINUS ? 2 : 1), end);
}

/** Where the JSON string, number, boolean or null at `start` ends, or NONE if there is no valid one. */
function scalarEnd(bytes: Buffer, start: number, end: number): number {
  if (bytes[start] === QUOTE) return stringEnd(bytes, start, end);
  if (bytes[start]! <= NINE) return numberEnd(bytes, start, end);
  for (const word of WORDS) if (hasAt(bytes, start, end, word, 0, word.length)) return start + word.length;
  return NONE;
}

function afterSpace(bytes: Buffer, start: number): number {
  let at = start;
  while (bytes[at]! <= SPACE) at++;
  return at;
}

/**
 * A JSON message with holes in place of the plain values that nothing reads. Another message that fits it is valid JSON
 * too, and reads the same, so a payload that names each viewer need not be parsed for each.
 */
export class Stencil {
  readonly #json: Buffer;
  /** Flat pairs of start and end. */
  readonly #holes: number[] = [];

  /** `json` must be valid. A value stays if its key, at any depth, is in `keysRead`, or if it has no key. */
  constructor(json: Buffer, keysRead: ReadonlySet<string>) {
    this.#json = json;
    for (let at = json.indexOf(QUOTE); at !== NONE; at = json.indexOf(QUOTE, at)) {
      const keyAt = at;
      at = afterSpace(json, stringEnd(json, keyAt, json.length));
      if (json[at] !== COLON || keysRead.has(JSON.parse(json.toString('utf8', keyAt, at)))) continue;
      const valueAt = afterSpace(json, at + 1);
      const valueEnd = scalarEnd(json, valueAt, json.length);
      if (valueEnd === NONE) continue;
      this.#holes.push(valueAt, valueEnd);
      at = valueEnd;
    }
  }

  /** The hot path: only an escape in a string allocates. */
  fits(bytes: Buffer, start: number, end: number): boolean {
    const json = this.#json;
    const holes = this.#holes;
    let at = start;
    let from = 0;
    for (let hole = 0; hole < holes.length; hole += 2) {
      if (!hasAt(bytes, at, end, json, from, holes[hole]!)) return false;
      at = scalarEnd(bytes, at + holes[hole]! - from, end);
      if (at === NONE) return false;
      from = holes[hole + 1]!;
    }
    return end - at === json.length - from && hasAt(bytes, at, end, json, from, json.length);
  }
}
