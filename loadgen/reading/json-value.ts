/** Finds where JSON values end, and validates them on the way, without building them. Nothing here allocates. */

/** In place of an end, where there is no valid value. */
export const NONE = -1;
export const QUOTE = 0x22;
export const COLON = 0x3a;
const [BACKSLASH, COMMA, OPEN_LIST, OPEN_OBJECT] = [0x5c, 0x2c, 0x5b, 0x7b] as const;
const [MINUS, PLUS, DOT, ZERO, NINE, LETTER_E, LETTER_U] = [0x2d, 0x2b, 0x2e, 0x30, 0x39, 0x65, 0x75] as const;
const [SPACE, TAB, LINE_FEED, RETURN] = [0x20, 0x09, 0x0a, 0x0d] as const;
const LOWER_CASE = 0x20;
/** Each closing bracket is this far after its opening one in ASCII. */
const TO_CLOSING = 2;
const DEEPEST = 16;
const tableOf = (letters: string): Uint8Array =>
  Uint8Array.from({ length: 256 }, (_, byte) => Number(letters.includes(String.fromCharCode(byte))));
const IS_ESCAPED = tableOf('"\\/bfnrt');
const IS_HEX = tableOf('0123456789abcdefABCDEF');
/** From this length on, a native comparison is faster than a loop. */
export const LONG_BYTES = 64;
const WORDS = ['true', 'false', 'null'].map((word) => Buffer.from(word));

/** Whether the part of `known` between `from` and `to` is next. */
export function hasAt(bytes: Buffer, at: number, end: number, known: Buffer, from: number, to: number): boolean {
  if (to - from > end - at) return false;
  if (to - from >= LONG_BYTES) return known.compare(bytes, at, at + to - from, from, to) === 0;
  for (let offset = 0; offset < to - from; offset++) if (bytes[at + offset] !== known[from + offset]) return false;
  return true;
}

/** `start` is the backslash. */
function escapeEnd(bytes: Buffer, start: number): number {
  if (bytes[start + 1] !== LETTER_U) return IS_ESCAPED[bytes[start + 1]!] ? start + 2 : NONE;
  for (let at = start + 2; at < start + 6; at++) if (!IS_HEX[bytes[at]!]) return NONE;
  return start + 6;
}

export function stringEnd(bytes: Buffer, start: number, end: number): number {
  for (let at = start + 1; at < end && at !== NONE; ) {
    const byte = bytes[at]!;
    if (byte === QUOTE) return at + 1;
    at = byte === BACKSLASH ? escapeEnd(bytes, at) : byte < SPACE ? NONE : at + 1;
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

export function afterSpace(bytes: Buffer, start: number, end: number): number {
  let at = start;
  while (at < end && (bytes[at] === SPACE || bytes[at] === LINE_FEED || bytes[at] === RETURN || bytes[at] === TAB))
    at++;
  return at;
}

/** Where the value starts that follows the key at `start`. */
function afterKey(bytes: Buffer, start: number, end: number): number {
  const keyEnd = bytes[start] === QUOTE ? stringEnd(bytes, start, end) : NONE;
  if (keyEnd === NONE) return NONE;
  const at = afterSpace(bytes, keyEnd, end);
  return bytes[at] === COLON ? afterSpace(bytes, at + 1, end) : NONE;
}

function collectionEnd(bytes: Buffer, start: number, end: number, depth: number): number {
  const closing = bytes[start]! + TO_CLOSING;
  let at = afterSpace(bytes, start + 1, end);
  if (at < end && bytes[at] === closing) return at + 1;
  for (;;) {
    if (bytes[start] === OPEN_OBJECT) at = afterKey(bytes, at, end);
    if (at !== NONE) at = valueEnd(bytes, at, end, depth + 1);
    if (at === NONE) return NONE;
    at = afterSpace(bytes, at, end);
    if (at < end && bytes[at] === closing) return at + 1;
    if (bytes[at] !== COMMA) return NONE;
    at = afterSpace(bytes, at + 1, end);
  }
}

/** It also gives NONE for a value that is nested very deep. */
export function valueEnd(bytes: Buffer, start: number, end: number, depth: number = 0): number {
  if (start >= end || depth > DEEPEST) return NONE;
  const first = bytes[start]!;
  if (first === QUOTE) return stringEnd(bytes, start, end);
  if (first <= NINE) return numberEnd(bytes, start, end);
  if (first === OPEN_LIST || first === OPEN_OBJECT) return collectionEnd(bytes, start, end, depth);
  for (const word of WORDS) if (hasAt(bytes, start, end, word, 0, word.length)) return start + word.length;
  return NONE;
}
