import { unescape as decodePercents } from 'node:querystring';
import { blankCredentials, findLookalikes } from './credentials.ts';
import { findEncoded } from './encodings.ts';
import { type Finder, HIDDEN, type Match, replaceMatches, SHORTEST_ALONE, standsOut } from './matches.ts';
import { linesOf, partsOfCredential, partsOfVariable, randomStretchesOf, withoutScheme } from './parts.ts';
import { printOf, type TokenPrint, TokenSet } from './token-set.ts';
import { isCommonplace, isNoSecret, referenceTo, type Variable } from './variables.ts';

export type Redact = (text: string) => string;

/** So many characters of a random stretch are hidden by themselves, as when a secret was cut short or wrapped. */
const FRAGMENT_LENGTH = 16;
const FRAGMENTS = new RegExp(String.raw`[\w+/=-]{${FRAGMENT_LENGTH},}`, 'g');
const MADE_TOKENS_KEPT = 100_000;
const ALREADY_HIDDEN = /\[hidden\]|\$\{\w+\}/g;

/** All that must not be written, and the one scrubber that takes it out of a text. */
export class Secrets {
  /** Is told of each token that `addMadeToken` is given. */
  onMadeToken: ((print: TokenPrint) => void) | undefined;

  /** These map each secret, and each fragment of one, to what is shown in its place. */
  readonly #texts = new Map<string, string>();
  readonly #fragments = new Map<string, string>();
  readonly #listedTokens = new TokenSet(Infinity);
  readonly #madeTokens = new TokenSet(MADE_TOKENS_KEPT);

  /** A variable's value is shown as `${NAME}`. */
  addVariable(variable: Variable): void {
    if (isNoSecret(variable)) return;
    const { name, value, before = '', after = '' } = variable;
    if (value.length < SHORTEST_ALONE || isCommonplace(variable)) {
      if (before || after) this.#add(before + value + after, before + referenceTo(name) + after);
      return;
    }
    for (const credential of blankCredentials(value).credentials) this.addCredential(credential);
    for (const part of partsOfVariable(value)) this.#add(part, referenceTo(name));
  }

  addCredential(credential: string): void {
    for (const part of partsOfCredential(credential)) this.#add(part, HIDDEN);
  }

  /** Adds a line of a `tokens` file, or a secret of an account. */
  addListedToken(token: string): void {
    const print = printOf(withoutScheme(token));
    if (print) this.#listedTokens.add(print);
  }

  /** Adds what a `tokens` function returned, or what a step captured. */
  addMadeToken(token: string): void {
    const print = printOf(withoutScheme(token).trim());
    if (print === undefined) return;
    this.#madeTokens.add(print);
    this.onMadeToken?.(print);
  }

  /** Takes the tokens that another process made. */
  addTokenPrints(prints: readonly TokenPrint[]): void {
    for (const print of prints) this.#madeTokens.add(print);
  }

  /** Hides these secrets, and whatever else has the look of a credential. To do it twice changes nothing. */
  readonly redact: Redact = (text) => hide(text, (plain) => this.#find(plain).concat(findLookalikes(plain)));

  /** Hides only the known secrets. Hiding a lookalike could cut up a secret that the next scrubber would then miss. */
  readonly redactKnown: Redact = (text) =>
    this.#texts.size + this.#listedTokens.size + this.#madeTokens.size === 0
      ? text
      : hide(text, (plain) => this.#find(plain));

  #add(secret: string, shown: string): void {
    // A server may decode what a URL had, and may read a header's UTF-8 as Latin-1.
    const misread = [decodePercents(secret), Buffer.from(secret).toString('latin1')];
    for (const text of [secret, ...misread].flatMap((whole) => [whole.trim(), ...linesOf(whole)]))
      if (text.length >= SHORTEST_ALONE) name(this.#texts, text, shown);
    for (const stretch of randomStretchesOf(secret))
      for (let at = 0; at + FRAGMENT_LENGTH <= stretch.length; at++)
        name(this.#fragments, stretch.slice(at, at + FRAGMENT_LENGTH), shown);
  }

  #find(text: string): Match[] {
    const matches = this.#listedTokens.find(text).concat(this.#madeTokens.find(text));
    for (const [secret, shown] of this.#texts) {
      for (let start = text.indexOf(secret); start >= 0; start = text.indexOf(secret, start + 1)) {
        const end = start + secret.length;
        if (standsOut(text, start, end)) matches.push({ start, end, shown });
      }
    }
    if (this.#fragments.size === 0) return matches;
    for (const { 0: stretch, index } of text.matchAll(FRAGMENTS)) {
      for (let start = index, end = index + FRAGMENT_LENGTH; end <= index + stretch.length; start++, end++) {
        const shown = this.#fragments.get(text.slice(start, end));
        if (shown !== undefined) matches.push({ start, end, shown });
      }
    }
    return matches;
  }
}

/** A variable's name says more than a blank, so a blank never takes its place. */
function name(names: Map<string, string>, secret: string, shown: string): void {
  if (shown !== HIDDEN || !names.has(secret)) names.set(secret, shown);
}

function hide(text: string, find: Finder): string {
  const matches = findEncoded(text, find);
  if (matches.length === 0) return text;
  const isHidden = new Uint8Array(text.length);
  for (const { 0: blank, index } of text.matchAll(ALREADY_HIDDEN)) isHidden.fill(1, index, index + blank.length);
  return replaceMatches(
    text,
    matches.filter(({ start, end }) => isHidden.subarray(start, end).includes(0)),
  );
}

/** An error's stack repeats its message, and whoever prints an error prints its cause too. */
export function redactError(error: unknown, redact: Redact): void {
  const seen = new Set<unknown>([error]);
  for (const one of seen) {
    if (!(one instanceof Error)) continue;
    // Some errors have a message that cannot be set, only shadowed.
    for (const key of ['message', 'stack', ...Object.keys(one)]) {
      const value: unknown = Reflect.get(one, key);
      if (typeof value === 'string') Reflect.defineProperty(one, key, { value: redact(value), writable: true });
    }
    seen.add(one.cause);
    if (one instanceof AggregateError) for (const inner of one.errors) seen.add(inner);
  }
}
