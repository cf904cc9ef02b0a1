/** Makes the result's schemas and types from the figures' declarations. */

import { z } from 'zod';
import { type Declaration, entriesBelow, nest } from './figure-declaration.ts';
import { FIGURES } from './figures.ts';

const count = z.number();
const measured = count.nullable();
export const time = measured.meta({ unit: 'ms' });
const percentiles = { p50: time, p90: time, p99: time, p999: time, max: time };

/** `floor` is the same figure with the generator's own lag taken off each sample. The truth lies between the two. */
const latency = z.object({ count, ...percentiles, floor: z.object(percentiles) });

const SCHEMAS = { number: count, nullable: measured, latency, percentiles: z.object({ count, ...percentiles }) };
const NO_PERCENTILES = { p50: null, p90: null, p99: null, p999: null, max: null };
const NO_LATENCY: z.infer<typeof latency> = { count: 0, ...NO_PERCENTILES, floor: NO_PERCENTILES };

type FirstKey<Path> = Path extends `${infer Key}.${string}` ? Key : Path;
type Below<Table, Prefix extends string> = {
  [Path in keyof Table as Path extends `${Prefix}.${infer Rest}` ? Rest : never]: Table[Path];
};
/** The nested object that holds the values of a table's figures. */
export type ValuesOf<Table> = {
  [Key in FirstKey<keyof Table> & string]: Table extends Record<Key, { kind: infer Of extends keyof typeof SCHEMAS }>
    ? z.infer<(typeof SCHEMAS)[Of]>
    : ValuesOf<Below<Table, Key>>;
};
type ShapeOf<Table> = { [Key in keyof ValuesOf<Table>]: z.ZodType<ValuesOf<Table>[Key]> };

function schemaOf({ kind, unit, label, definition, isAdded }: Declaration): z.ZodType {
  const schema: z.ZodType = SCHEMAS[kind];
  const described = { title: label, description: definition, ...(unit !== 'count' && { unit }) };
  return (isAdded ? schema.default(kind === 'latency' ? NO_LATENCY : null) : schema).meta(described);
}

/** An earlier release lacks the whole object if it lacks every member. */
function objectOf(shape: Record<string, z.ZodType>): z.ZodType {
  const object = z.object(shape);
  const { data: defaults } = object.safeParse({});
  return defaults === undefined ? object : object.default(defaults);
}

export function shapeOf<Table extends Record<string, Declaration>>(table: Table): ShapeOf<Table> {
  const schemas = Object.entries(table).map(([path, declaration]) => [path, schemaOf(declaration)] as const);
  return nest(schemas, objectOf) as ShapeOf<Table>;
}

/** The shape of the figures whose paths begin with a prefix. */
export function shapeBelow<Prefix extends string>(prefix: Prefix): ShapeOf<Below<typeof FIGURES, Prefix>> {
  const table = Object.fromEntries(entriesBelow<Declaration>(Object.entries(FIGURES), prefix));
  return shapeOf(table) as ShapeOf<Below<typeof FIGURES, Prefix>>;
}
