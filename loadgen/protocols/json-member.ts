import { parseJson } from '../reading/fields.ts';
import { spells } from './repeated-text.ts';

const [QUOTE, BACKSLASH, COLON, SPACE] = [0x22, 0x5c, 0x3a, 0x20];
const [OPEN_OBJECT, CLOSE_OBJECT, OPEN_LIST, CLOSE_LIST] = [0x7b, 0x7d, 0x5b, 0x5d];

/** Given where a JSON string's opening quote is, finds its closing quote, or else `end`. */
export function closingQuote(bytes: Buffer, openingAt: number, end: number): number {
  let at = openingAt + 1;
  while (at < end && bytes[at] !== QUOTE) at += bytes[at] === BACKSLASH ? 2 : 1;
  return Math.min(at, end);
}

/** Reads what stands between a JSON string's quotes. */
export const unescaped = (text: string): string => String(parseJson(`"${text}"`));

function afterSpace(bytes: Buffer, start: number, end: number): number {
  let at = start;
  while (at < end && bytes[at]! <= SPACE) at++;
  return at;
}

/** Where the value of a JSON object's own member begins, or -1. It reads no further than that, and allocates nothing. */
export function findMember(bytes: Buffer, start: number, end: number, name: string): number {
  let depth = 0;
  for (let at = start; at < end; at++) {
    const byte = bytes[at];
    if (byte === OPEN_OBJECT || byte === OPEN_LIST) depth++;
    else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) {
      if (--depth === 0) break;
    } else if (byte === QUOTE) {
      const nameAt = at + 1;
      at = closingQuote(bytes, at, end);
      if (depth !== 1 || !spells(bytes, nameAt, at, name)) continue;
      const next = afterSpace(bytes, at + 1, end);
      if (next < end && bytes[next] === COLON) return afterSpace(bytes, next + 1, end);
    }
  }
  return -1;
}
