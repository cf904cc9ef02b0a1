/**
 * A server's words travel in the name of a counter, after the cause that they explain. Only a whole and unchanged secret
 * can be found and hidden, and only the controller knows them all. So a worker sends the words as they came, with far
 * more of them than is shown, and the controller scrubs them before it shortens them.
 */

import { BEFORE_WORDS } from '../../contract/evidence.ts';

const MOST_SENT = 2000;
const MOST_SHOWN = 240;
/** The end of words that were cut may be the start of a secret with spaces in it, so this much of it is never shown. */
const UNSAFE_BEFORE_CUT = 1000;
const CUT = '…\0';
/** Words that hold an id differ for each viewer, and would make as many counters. */
const MOST_QUOTES_PER_CAUSE = 5;

/** Drops the last word of a text that stops short. It may be the start of a token, which has no limit to its length. */
export function withoutLastWord(text: string): string {
  let end = text.length;
  while (end > 0 && !/[\s"'{}[\]<>]/.test(text[end - 1]!)) end--;
  return text.slice(0, end);
}

/** Messages that differ only in numbers and ids have the same outline. */
export const outlineOf = (text: string): string =>
  text.slice(0, MOST_SHOWN).replace(/[\w.-]+/g, (word) => (/\d/.test(word) ? '0' : word));

/** Puts a server's own words after the cause of a failure, within bounds. */
export class QuotedCauses {
  /** By cause: the text of each counter, by what makes words count as the same. */
  readonly #quotes = new Map<string, Map<string, string>>();
  readonly #identify: (words: string) => string;

  /** The first words of each identity stand for all that have it. */
  constructor(identify: (words: string) => string = (words) => words) {
    this.#identify = identify;
  }

  cause(cause: string, words: string): string {
    if (!/\S/.test(words)) return cause;
    const sent = words.length > MOST_SENT ? withoutLastWord(words.slice(0, MOST_SENT)) + CUT : words;
    const quotes = this.#quotes.get(cause) ?? new Map<string, string>();
    const identity = this.#identify(sent);
    if (quotes.size < MOST_QUOTES_PER_CAUSE && !quotes.has(identity))
      this.#quotes.set(cause, quotes.set(identity, cause + BEFORE_WORDS + sent));
    return quotes.get(identity) ?? cause;
  }
}

/** Makes a cause fit to be shown: without secrets, on one line, and short. */
export function shownCause(cause: string, redact: (text: string) => string): string {
  const wasCut = cause.endsWith(CUT);
  const scrubbed = redact(wasCut ? cause.slice(0, -CUT.length) : cause);
  const fixedEnd = scrubbed.indexOf(BEFORE_WORDS) + BEFORE_WORDS.length;
  const safe = wasCut ? scrubbed.slice(0, Math.max(fixedEnd, scrubbed.length - UNSAFE_BEFORE_CUT)) : scrubbed;
  // A secret that the server broke over lines may be whole again on one.
  const line = redact(safe.replace(/[\s\p{Cc}\p{Cf}]+/gu, ' '));
  return wasCut || line.length > MOST_SHOWN ? `${line.slice(0, MOST_SHOWN).replace(/\p{Cs}$/u, '')}…` : line.trim();
}
