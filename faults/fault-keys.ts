import { z } from 'zod';
import { type Chaos, chaosSchema, type FaultSpec, sharedFaultKeys } from '../contract/fault-schema.ts';
import type { FaultCatalog, StepFault } from './fault-kind.ts';

/** A fault as a TypeScript scenario writes it. */
export type FaultInput<Kinds extends FaultCatalog['kinds']> = z.input<typeof sharedFaultKeys> & {
  [Key in keyof Kinds]?: z.input<ReturnType<Kinds[Key]['schema']>>;
};

type DrawnKey<Kinds> = { [Key in keyof Kinds & string]: Kinds[Key] extends StepFault ? never : Key }[keyof Kinds &
  string];

/** Any text passes where a target has no such parts, so that validation can say why the fault is refused. */
export function oneOf(names: readonly string[]): z.ZodType<string, string> {
  return names.length > 0 ? z.enum(names) : z.string();
}

/** The schema of a scenario's `faults`. `Input` is a `FaultInput` of the catalog's kinds. */
export function faultsKey<Input>(catalog: FaultCatalog): z.ZodDefault<z.ZodArray<z.ZodType<FaultSpec, Input>>> {
  const kindKeys = Object.entries(catalog.kinds).map(([key, kind]) => [key, kind.schema(catalog).optional()]);
  const fault: z.ZodType = sharedFaultKeys.extend(Object.fromEntries(kindKeys));
  return z
    .array(fault as z.ZodType<FaultSpec, Input>)
    .default([])
    .describe('What breaks, and when. Each has one kind.');
}

/** The schema of a scenario's `chaos`. */
export function chaosKey<Kinds extends FaultCatalog['kinds']>(
  kinds: Kinds,
): z.ZodOptional<z.ZodType<Chaos, z.input<typeof chaosSchema> & { kinds?: DrawnKey<Kinds>[] }>> {
  const drawn: z.ZodType = z.enum(Object.keys(kinds).filter((key) => kinds[key]?.draw));
  const list = z.array(drawn as z.ZodType<string, DrawnKey<Kinds>>).min(1);
  return chaosSchema
    .extend({ kinds: list.optional().describe('The kinds to draw from.') })
    .optional()
    .describe('Faults drawn from the seed, one after another.');
}
