import { pathReader, structureOf } from '../reading/fields.ts';

export type Captured = Record<string, string>;

/** A reply or a message. `parsed` is undefined unless it is JSON. */
export interface Heard {
  readonly text: string;
  readonly parsed: unknown;
  header?(name: string): string | undefined;
}

const HEADER = '@header.';
const WHOLE_TEXT = '@text';
const MOST_PATHS = 12;
const DEEPEST = 4;

/** Undefined for what cannot fill a placeholder. */
export function textOf(value: unknown): string | undefined {
  const isScalar = typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
  // This mends half of a character, which cannot be escaped for a URL.
  return isScalar ? Buffer.from(String(value)).toString() : undefined;
}

function readerOf(path: string): (heard: Heard) => unknown {
  if (path === WHOLE_TEXT) return ({ text }) => text.trim();
  if (path.startsWith(HEADER)) return (heard) => heard.header?.(path.slice(HEADER.length).toLowerCase());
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
