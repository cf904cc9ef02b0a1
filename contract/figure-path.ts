import { z } from 'zod';
import { UsageError } from './errors.ts';
import type { Declaration, Unit } from './figure-declaration.ts';
import { declarationsIn, FIGURES, type FigureName } from './figures.ts';
import { suggestName } from './nearest-name.ts';
import { measurementsSchema } from './result.ts';

/** The number at a path of a result. */
export interface Figure {
  readonly path: string;
  /** The keys that lead to it. One may hold dots, as the `127.0.0.1:8080` of a gateway does. */
  readonly keys: string[];
  /** `groups`, `gateways`, `addresses`, `windows`, `faults` or `undisturbed`. Empty for a figure of the whole run. */
  readonly section: string;
  /** The group, gateway, address, window or fault. */
  readonly owner: string | undefined;
  /** The path within that section and owner. */
  readonly localPath: string;
  readonly name: FigureName;
  readonly declaration: Declaration;
  /** What the `*` in its name stands for. */
  readonly subject: string | undefined;
  /** The part of a latency, such as `p99`, `floor.p99` or `count`. Empty for any other figure. */
  readonly statistic: string;
  readonly unit: Unit;
}

/** A check's amounts are times if its name says so, as `rebuildMs` does. */
export const isTimeName = (check: string): boolean => check.endsWith('Ms');

type Schema = z.core.$ZodType;

const bare = (schema: Schema): Schema =>
  schema instanceof z.ZodNullable || schema instanceof z.ZodDefault ? bare(schema.unwrap()) : schema;

/** The paths to the numbers below a schema, with a stand-in for each name or index of the user's. */
function leavesOf(schema: Schema): string[] {
  const inner = bare(schema);
  const below = (key: string, child: Schema): string[] =>
    leavesOf(child).map((leaf) => (leaf ? `${key}.${leaf}` : key));
  if (inner instanceof z.ZodNumber) return [''];
  if (inner instanceof z.ZodObject) return Object.entries(inner.shape).flatMap(([key, child]) => below(key, child));
  if (inner instanceof z.ZodRecord) return below('<name>', inner.valueType);
  if (inner instanceof z.ZodArray) return below('0', inner.element);
  return [];
}

/** Every budget's path is looked up each time that a run is judged, which is at every scrape of /metrics. */
const knownKeys = new WeakMap<Schema, string[]>();

/** The keys of an object that have a number somewhere below them. */
function keysOf(schema: Schema): string[] {
  const inner = bare(schema);
  if (!(inner instanceof z.ZodObject)) return [];
  const keys = knownKeys.get(inner) ?? Object.keys(inner.shape).filter((key) => leavesOf(inner.shape[key]).length > 0);
  knownKeys.set(inner, keys);
  return keys;
}

function advice(schema: Schema, found: string[], rest: string[]): string {
  const [typed = ''] = rest;
  const keys = keysOf(schema);
  if (/^p\d/i.test(typed) && keys.includes('p99'))
    return `the percentiles are ${keys.filter((key) => /^p\d|^max$/.test(key)).join(', ')} (p999 is the 99.9th)`;
  const deeper = leavesOf(schema)
    .filter((leaf) => leaf.endsWith(`.${rest.join('.')}`))
    .map((leaf) => findFigure([...found, leaf].join('.')))
    // The shortest paths come first, and of those the figures that are most often asked for.
    .sort((a, b) => a.keys.length - b.keys.length || Number(!a.declaration.compared) - Number(!b.declaration.compared))
    .map(({ path }) => `"${path}"`);
  return deeper.length > 0 ? `did you mean ${deeper.slice(0, 2).join(' or ')}?` : suggestName(typed, keys);
}

/** The keys that lead to a number in the result's schema. Throws a `UsageError` that says what was probably meant. */
function keysAlong(path: string): string[] {
  const refuse = (why: string): UsageError => new UsageError(`"${path}" is not a figure: ${why}`);
  const rest = path.replace(/\bp99\.9$/, 'p99_9').split('.');
  if (rest.includes('')) throw refuse('a part of it is empty');
  const keys: string[] = [];
  let schema: Schema = measurementsSchema;
  for (let key = rest[0]; key !== undefined; key = rest[0]) {
    const inner = bare(schema);
    let taken = 1;
    if (inner instanceof z.ZodRecord) {
      const inside = keysOf(inner.valueType);
      const nameEnd = rest.findIndex((part, index) => index > 0 && inside.includes(part));
      taken = Math.max(1, nameEnd);
      schema = inner.valueType;
    } else if (inner instanceof z.ZodArray) {
      if (!/^(0|[1-9]\d*)$/.test(key)) throw refuse(`${keys.join('.')} is a list, so give an index from 0`);
      schema = inner.element;
    } else if (inner instanceof z.ZodObject) {
      if (!keysOf(inner).includes(key)) throw refuse(advice(inner, keys, rest));
      schema = inner.shape[key];
    } else throw refuse(`did you mean "${keys.join('.')}"?`);
    keys.push(rest.splice(0, taken).join('.'));
  }
  if (!(bare(schema) instanceof z.ZodNumber)) {
    const leaves = leavesOf(schema).slice(0, 6);
    throw refuse(`add one of its parts, such as ${leaves.map((leaf) => `.${leaf}`).join(', ')}`);
  }
  return keys;
}

function scopeOf(keys: readonly string[]): Pick<Figure, 'section' | 'owner'> & { localKeys: readonly string[] } {
  const [section = '', owner] = keys;
  if (section === 'undisturbed') return { ...scopeOf(keys.slice(1)), section };
  const isOwned = ['groups', 'gateways', 'addresses', 'windows', 'faults'].includes(section);
  return isOwned ? { section, owner, localKeys: keys.slice(2) } : { section: '', owner: undefined, localKeys: keys };
}

/** Throws a `UsageError` if the path is not a figure. */
export function findFigure(path: string): Figure {
  const keys = keysAlong(path);
  const { section, owner, localKeys } = scopeOf(keys);
  const declaredKeys = section === 'faults' ? keys : localKeys;
  for (const [name, declaration] of declarationsIn(FIGURES)) {
    const parts = name.split('.');
    if (!parts.every((part, index) => part === '*' || part === declaredKeys[index])) continue;
    const subject = declaredKeys[parts.indexOf('*')];
    const statistic = declaredKeys.slice(parts.length).join('.');
    const isTimedCheck = /^checks\.\*\.(mean|total|predicted)$/.test(name) && isTimeName(subject ?? '');
    const unit = statistic === 'count' ? 'count' : isTimedCheck ? 'ms' : declaration.unit;
    return { path, keys, section, owner, localPath: localKeys.join('.'), name, declaration, subject, statistic, unit };
  }
  throw new Error(`${path} is in the result's schema, but is not declared in contract/figures.ts`);
}
