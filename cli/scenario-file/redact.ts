import { unescape as decodeUrl } from 'node:querystring';
import { blankCredentials, HIDDEN } from './credentials.ts';
import { referenceTo, type Variable } from './environment.ts';

export type Redact = (text: string) => string;

/** A shorter value would match all over ordinary text, so it is known only by the text around it. */
const SHORTEST_ALONE = 4;
/** A shorter value is scrubbed only where it stands as a whole word. */
const SHORTEST_INSIDE_WORDS = 8;

function spellingsOf(secret: string): string[] {
  const query = new URLSearchParams({ '': secret }).toString().slice(1);
  // Encoding throws on half a surrogate pair.
  const whole = Buffer.from(secret).toString();
  const inUrl = [query, encodeURIComponent(whole), encodeURI(whole), decodeUrl(secret)];
  return [secret, secret.trim(), JSON.stringify(secret).slice(1, -1), ...inUrl];
}

/** A server may echo the token without its scheme, one cookie, the password alone, or `user:password` in base64. */
function partsOf(credential: string): string[] {
  const literals = credential.replace(/^(Bearer|Basic|Token)\s+/i, '').split(/\{\{\w+\}\}/);
  if (literals.length > 1) return literals.filter((part) => part.length >= 2 * SHORTEST_INSIDE_WORDS);
  const [bare = ''] = literals;
  const cookies = Array.from(bare.matchAll(/=([^;=]{8,})/g), (match) => match[1] ?? '');
  const password = bare.includes(':')
    ? [bare.slice(bare.indexOf(':') + 1), Buffer.from(decodeUrl(bare)).toString('base64')]
    : [];
  return [bare, ...cookies, ...password];
}

/** Errors name a URL's host without the rest of it. */
function hostsOf(value: string): string[] {
  const url = URL.parse(value);
  if (!url?.host) return [];
  return /^(localhost|127\.|\[::1\])/.test(url.hostname) ? (url.port ? [url.host] : []) : [url.host, url.hostname];
}

function patternFor(secret: string): string {
  const escaped = secret.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return secret.length < SHORTEST_INSIDE_WORDS ? `(?<![A-Za-z0-9])${escaped}(?![A-Za-z0-9])` : escaped;
}

/** Replaces each variable's value by its `${NAME}`, and each of `credentials` by a blank. */
export function scrubber(variables: readonly Variable[], credentials: readonly string[] = []): Redact {
  const replacements = new Map<string, string>();
  const add = (secret: string, replacement: string): void => {
    for (const spelling of spellingsOf(secret))
      if (spelling.trim().length >= SHORTEST_ALONE) replacements.set(spelling, replacement);
  };
  for (const part of credentials.flatMap(partsOf)) add(part, HIDDEN);
  for (const { name, value, before = '', after = '' } of variables) {
    // A relative file name shows up in messages as the end of an absolute one.
    for (const secret of [value, value.replace(/^(\.\.?\/)+/, ''), ...hostsOf(value)]) add(secret, referenceTo(name));
    if (value.length < SHORTEST_ALONE) add(before + value + after, before + referenceTo(name) + after);
  }
  if (replacements.size === 0) return (text) => text;
  // What is already scrubbed matches as itself, so that scrubbing twice changes nothing.
  for (const kept of [HIDDEN, ...variables.map(({ name }) => referenceTo(name))]) replacements.set(kept, kept);
  const longestFirst = [...replacements.keys()].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(longestFirst.map(patternFor).join('|'), 'g');
  return (text) => text.replace(pattern, (secret) => replacements.get(secret) ?? HIDDEN);
}

/** Scrubs the scenario's own secrets, its viewers' tokens, and whatever else has the look of a credential. */
export function redactor(variables: readonly Variable[], credentials: readonly string[], tokens: Set<string>): Redact {
  const scrub = scrubber(variables, credentials);
  // There may be a token for each of a million viewers, so the text's words are looked up among them.
  const hideToken = (word: string): string =>
    [word, decodeUrl(word), word.replace(/\.$/, '')].some((spelling) => tokens.has(spelling)) ? HIDDEN : word;
  const hideTokens = (text: string): string =>
    tokens.size === 0 ? text : text.replace(/[^\s"',;&?]{4,}/g, hideToken).replace(/[\w.~%+-]{4,}/g, hideToken);
  return (text) => blankCredentials(hideTokens(scrub(text))).text;
}
