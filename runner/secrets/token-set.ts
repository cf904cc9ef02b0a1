import { HIDDEN, type Match, SHORTEST_ALONE, standsOut } from './matches.ts';

/** What is kept of a token. It is of a fixed size, and the token cannot be made from it. */
export type TokenPrint = readonly [opening: number, length: number, hash: number];

/** Tokens of one length that differ only further in than this from both ends are taken for the same. */
const HASHED_AT_EACH_END = 24;

const openingAt = (text: string, start: number): number => (text.charCodeAt(start) << 16) | text.charCodeAt(start + 1);

/** Two multiplicative hashes, joined into the 53 bits that a number holds. */
function hashAt(text: string, start: number, length: number): number {
  let low = 0x811c9dc5 ^ length;
  let high = length;
  for (let at = 0; at < length; at++) {
    if (at === HASHED_AT_EACH_END) at = Math.max(at, length - HASHED_AT_EACH_END);
    const code = text.charCodeAt(start + at);
    low = Math.imul(low ^ code, 0x01000193);
    high = Math.imul(high ^ (high >>> 15) ^ code, 0x5bd1e995);
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

/** A token that is too short, or a small number, would match ordinary text and has no print. */
export function printOf(token: string): TokenPrint | undefined {
  if (token.length < SHORTEST_ALONE || /^\d{1,5}$/.test(token)) return undefined;
  return [openingAt(token, 0), token.length, hashAt(token, 0, token.length)];
}

/**
 * Finds any of very many tokens in a text, at a cost that does not depend on how many there are. It keeps the first
 * `capacity`, whose viewers may stay for the whole run, and between once and twice as many of the latest.
 */
export class TokenSet {
  readonly #capacity: number;
  readonly #lengthsByOpening = new Map<number, Set<number>>();
  readonly #first = new Set<number>();
  #older = new Set<number>();
  #latest = new Set<number>();

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  get size(): number {
    return this.#first.size + this.#older.size + this.#latest.size;
  }

  add([opening, length, hash]: TokenPrint): void {
    this.#lengthsByOpening.set(opening, (this.#lengthsByOpening.get(opening) ?? new Set<number>()).add(length));
    if (this.#first.size < this.#capacity) this.#first.add(hash);
    if (this.#first.has(hash)) return;
    if (this.#latest.size >= this.#capacity) [this.#older, this.#latest] = [this.#latest, new Set()];
    this.#latest.add(hash);
  }

  find(text: string): Match[] {
    const matches: Match[] = [];
    if (this.#first.size === 0) return matches;
    for (let start = 0; start < text.length; start++) {
      const lengths = this.#lengthsByOpening.get(openingAt(text, start));
      if (lengths === undefined) continue;
      for (const length of lengths) {
        const end = start + length;
        if (end > text.length) continue;
        const hash = hashAt(text, start, length);
        const isToken = this.#first.has(hash) || this.#latest.has(hash) || this.#older.has(hash);
        if (isToken && standsOut(text, start, end)) matches.push({ start, end, shown: HIDDEN });
      }
    }
    return matches;
  }
}
