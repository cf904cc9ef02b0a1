import { nearestName } from '../../contract/nearest-name.ts';
import type { KeyPath } from '../validation/problem.ts';

/**
 * A number or boolean as it was typed. Only the schema knows which was meant: `1.10` is a number in a matcher, and
 * four characters in a header.
 */
export class Bare {
  readonly value: number | boolean;
  readonly text: string;

  constructor(value: number | boolean, text: string) {
    this.value = value;
    this.text = text;
  }
}

/** Takes the place of a value whose problem has already been reported. */
export const REPORTED: unique symbol = Symbol('reported');

/** A problem with where the user will find it: a file and perhaps a line, or a flag. */
export interface Finding {
  readonly origin: string;
  readonly line?: number | undefined;
  readonly message: string;
}

/** A scenario as written, before any of it is understood. */
export interface Source {
  readonly origin: string;
  readonly input: unknown;
  /** Mistakes in the text that still left it readable. */
  readonly findings: readonly Finding[];
  lineOf(path: KeyPath): number | undefined;
}

/** A scenario that code built, which has no lines. */
export function objectSource(origin: string, input: unknown): Source {
  return { origin, input, findings: [], lineOf: () => undefined };
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Bare);
}

/** The key of a mapping that is `name`, or is a likely misspelling of it. */
export function keyLike(name: string, mapping: unknown): string | undefined {
  return isMapping(mapping) ? Object.keys(mapping).find((key) => nearestName(key, [name])) : undefined;
}

export function valueAt(root: unknown, path: KeyPath): unknown {
  let value = root;
  for (const key of path) {
    if (!(isMapping(value) || Array.isArray(value)) || !Object.hasOwn(value, key)) return undefined;
    value = Reflect.get(value, key);
  }
  return value;
}

/** Sets a value, or removes it if undefined. It changes copies, since YAML aliases and a caller's objects are shared. */
export function withValueAt(root: unknown, [key, ...rest]: KeyPath, value: unknown): unknown {
  if (key === undefined) return value;
  const child = withValueAt(valueAt(root, [key]), rest, value);
  const list = root ?? (typeof key === 'number' ? [] : undefined);
  if (Array.isArray(list)) return list.toSpliced(Number(key), 1, ...(child === undefined ? [] : [child]));
  return { ...(isMapping(root) ? root : {}), [key]: child };
}

const MOST_SHOWN = 200;

/** One line for each finding, in the order of the file, with those of flags last. */
export function describeFindings(findings: readonly Finding[]): string {
  const lines = findings
    .toSorted((a, b) => (a.line ?? Number.MAX_VALUE) - (b.line ?? Number.MAX_VALUE))
    .map(({ origin, line, message }) => `${origin}${line === undefined ? '' : `:${line}`}: ${message}`);
  const distinct = [...new Set(lines)];
  const more = distinct.length - MOST_SHOWN;
  return [...distinct.slice(0, MOST_SHOWN), ...(more > 0 ? [`and ${more} more`] : [])].join('\n');
}
