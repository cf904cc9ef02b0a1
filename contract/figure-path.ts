import { z } from 'zod';
import { UsageError } from './errors.ts';
import { suggestName } from './nearest-name.ts';
import { measurementsSchema } from './result.ts';

export type Unit = 'ms' | 'share' | 'bytes' | 'count';

export interface Figure {
  /** The keys that lead to it in a result. One may hold dots, as the `127.0.0.1:8080` of a gateway does. */
  keys: string[];
  unit: Unit;
}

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

function keysOf(schema: Schema): string[] {
  const inner = bare(schema);
  if (!(inner instanceof z.ZodObject)) return [];
  return Object.keys(inner.shape).filter((key) => leavesOf(inner.shape[key]).length > 0);
}

function advice(schema: Schema, found: string[], rest: string[]): string {
  const [typed = ''] = rest;
  const keys = keysOf(schema);
  if (/^p\d/i.test(typed) && keys.includes('p99'))
    return `the percentiles are ${keys.filter((key) => /^p\d|^max$/.test(key)).join(', ')} (p999 is the 99.9th)`;
  const deeper = leavesOf(schema)
    .filter((leaf) => leaf.endsWith(`.${rest.join('.')}`))
    .sort((a, b) => a.split('.').length - b.split('.').length)
    .map((leaf) => `"${[...found, leaf].join('.')}"`);
  return deeper.length > 0 ? `did you mean ${deeper.slice(0, 2).join(' or ')}?` : suggestName(typed, keys);
}

/** Finds a numeric leaf of the result's schema. Throws a `UsageError` that says what was probably meant. */
export function findFigure(path: string): Figure {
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
  const unit = z.globalRegistry.get(schema)?.unit;
  return { keys, unit: unit === 'ms' || unit === 'share' || unit === 'bytes' ? unit : 'count' };
}
