import { unescape as decodePercents } from 'node:querystring';
import { type Finder, HIDDEN, type Match } from './matches.ts';

interface Escaping {
  readonly pattern: RegExp;
  decode(escaped: string): string;
}

const LETTER_ESCAPES: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };
const ENTITIES: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>', '&quot;': '"', '&apos;': "'" };

const characterOf = (code: number): string => (code <= 0x10ffff ? String.fromCodePoint(code) : '');

function decodeBackslash(escaped: string): string {
  if (escaped.length > 2) return characterOf(Number.parseInt(escaped.replace(/[^\da-f]/gi, ''), 16));
  return LETTER_ESCAPES[escaped.charAt(1)] ?? escaped.charAt(1);
}

/** One character, with all of its bytes in UTF-8. */
const PERCENT = String.raw`%[0-7][\da-f]|%[c-f][\da-f](?:%[89ab][\da-f]){1,3}`;

const ESCAPINGS: readonly Escaping[] = [
  // These are the escapes of JSON, of Node's console and of a shell.
  { pattern: /\\(?:u[\da-f]{4}|u\{[\da-f]{1,6}\}|x[\da-f]{2}|.)/gi, decode: decodeBackslash },
  { pattern: new RegExp(PERCENT, 'gi'), decode: (escaped) => decodePercents(escaped) },
  // A form has a plus for a space, and may leave every other character to the escaping above.
  { pattern: /\+/g, decode: () => ' ' },
  {
    pattern: /&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[\da-fA-F]{1,6});/g,
    decode: (entity) => ENTITIES[entity] ?? characterOf(Number(`0${entity.slice(2, -1)}`)),
  },
  // biome-ignore lint/suspicious/noControlCharactersInRegex: A command may colour a part of a secret.
  { pattern: /\x1b\[[\d;]*[mK]/g, decode: () => '' },
];

const MOST_LAYERS = 4;
const BASE64 = /[\w+/-]{6,}={0,2}/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: Control characters show that decoded bytes are not text.
const HOLDS_TEXT = /[^\0-\x08\x0e-\x1f\ufffd]{8}|^[^\0-\x08\x0e-\x1f\ufffd]{4,}$/;

/** Where in `text` each character of its decoded form began, and last where the text ends. */
function originsOf(text: string, { pattern, decode }: Escaping): number[] {
  const origins: number[] = [];
  let at = 0;
  for (const { 0: escaped, index } of text.matchAll(pattern)) {
    while (at < index) origins.push(at++);
    for (let left = decode(escaped).length; left > 0; left--) origins.push(index);
    at += escaped.length;
  }
  while (at <= text.length) origins.push(at++);
  return origins;
}

/**
 * Finds secrets under any mix of escapings and base64. The text is decoded, and the secrets are not encoded, since an
 * encoder is free to choose which characters it escapes. A stretch of base64 that holds a secret is matched whole.
 */
export function findEncoded(whole: string, find: Finder): Match[] {
  const base64Verdicts = new Map<string, boolean>();

  function holdsSecret(base64: string, layers: number): boolean {
    // Other characters may run into its start, so any of its first four may begin a group.
    const verdict =
      base64Verdicts.get(base64) ??
      [0, 1, 2, 3].some((skipped) => {
        const decoded = Buffer.from(base64.slice(skipped), 'base64').toString();
        return HOLDS_TEXT.test(decoded) && search(decoded, layers, new Map()).length > 0;
      });
    base64Verdicts.set(base64, verdict);
    return verdict;
  }

  /** `searched` has the layers that were left for each decoding so far, as two orders often give the same one. */
  function search(text: string, layers: number, searched: Map<string, number>): Match[] {
    if ((searched.get(text) ?? -1) >= layers) return [];
    searched.set(text, layers);
    const matches = find(text);
    if (layers === 0) return matches;
    for (const { 0: base64, index } of text.matchAll(BASE64)) {
      const end = index + base64.length;
      if (holdsSecret(base64, layers - 1)) matches.push({ start: index, end, shown: HIDDEN });
    }
    for (const escaping of ESCAPINGS) {
      const inner = search(text.replace(escaping.pattern, escaping.decode), layers - 1, searched);
      const origins = inner.length > 0 ? originsOf(text, escaping) : [];
      for (const { start, end, shown } of inner)
        matches.push({ start: origins[start] ?? 0, end: origins[end] ?? text.length, shown });
    }
    return matches;
  }

  return search(whole, MOST_LAYERS, new Map());
}
