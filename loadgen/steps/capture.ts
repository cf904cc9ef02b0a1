import { unescape as decodePercents } from 'node:querystring';
import type { Where } from '../../contract/steps.ts';
import { matcher, pathReader, structureOf } from '../reading/fields.ts';

export type Captured = Record<string, string>;

/** A reply or a message. `parsed` is undefined unless it is JSON. */
export interface Heard {
  readonly text: string;
  readonly parsed: unknown;
  header?(name: string): string | undefined;
}

/** A text must be the whole message. */
export function compileExpectation(wanted: string | Where): (heard: Heard) => boolean {
  if (typeof wanted === 'string') return ({ text }) => text.trim() === wanted.trim();
  const fits = matcher(wanted);
  return ({ parsed }) => fits(parsed);
}

const HEADER = '@header.';
const COOKIE = '@cookie.';
const WHOLE_TEXT = '@text';
const MOST_PATHS = 12;
const DEEPEST = 4;

/** Undefined for what cannot fill a placeholder. */
export function textOf(value: unknown): string | undefined {
  const isScalar = typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
  // This mends half of a character, which cannot be escaped for a URL.
  return isScalar ? Buffer.from(String(value)).toString() : undefined;
}

/** Decoded, as a page's script does before it copies a token against forgery into a header. */
function cookieIn({ header }: Heard, name: string): string | undefined {
  // Several of these headers are joined by a comma and a space, which no cookie's value holds.
  const cookie = header?.('set-cookie')
    ?.split(', ')
    .findLast((text) => text.startsWith(`${name}=`));
  return (
    cookie &&
    decodePercents(
      cookie
        .slice(name.length + 1)
        .split(';')[0]!
        .trim(),
    )
  );
}

function readerOf(path: string): (heard: Heard) => unknown {
  if (path === WHOLE_TEXT) return ({ text }) => text.trim();
  if (path.startsWith(HEADER)) return (heard) => heard.header?.(path.slice(HEADER.length).toLowerCase());
  if (path.startsWith(COOKIE)) return (heard) => cookieIn(heard, path.slice(COOKIE.length));
  const read = pathReader(path);
  return ({ parsed }) => read(parsed);
}

/** The function gives the values, or else the first path that has none. */
export function compileCapture(paths: Readonly<Record<string, string>> = {}): (heard: Heard) => Captured | string {
  const readers = Object.entries(paths).map(([name, path]) => ({ name, path, read: readerOf(path) }));
  return (heard) => {
    const captured: Captured = {};
    for (const { name, path, read } of readers) {
      const text = textOf(read(heard));
      if (text === undefined) return path;
      captured[name] = text;
    }
    return captured;
  };
}

function pathsIn(value: unknown, steps: readonly string[]): string[] {
  const entries = steps.length < DEEPEST ? Object.entries(structureOf(value) ?? {}).slice(0, MOST_PATHS) : [];
  return entries.length === 0 ? [steps.join('.')] : entries.flatMap(([key, child]) => pathsIn(child, [...steps, key]));
}

/** Says what a reply holds without its values, any of which may be a credential that was not captured. */
export function outlineOf({ text, parsed }: Heard): string {
  if (text === '') return 'it is empty';
  if (structureOf(parsed) === undefined) return `it is not a JSON mapping, and ${WHOLE_TEXT} captures all of it`;
  return `it has ${pathsIn(parsed, []).slice(0, MOST_PATHS).join(', ') || 'no keys'}`;
}
