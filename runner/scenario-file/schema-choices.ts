import { z } from 'zod';
import { quantityInputs } from '../../contract/quantity-schemas.ts';
import { isMapping } from './source.ts';

export type Schema = z.core.$ZodType;

/** The forms that may be written for a schema, with its defaults, transforms and unions looked through. */
export function choicesOf(schema: Schema): Schema[] {
  if (quantityInputs.has(schema)) return [schema];
  if (schema instanceof z.ZodUnion) return schema.options.flatMap(choicesOf);
  if (schema instanceof z.ZodPipe) return choicesOf(schema.in);
  const isWrapper =
    schema instanceof z.ZodOptional ||
    schema instanceof z.ZodDefault ||
    schema instanceof z.ZodPrefault ||
    schema instanceof z.ZodLazy;
  return isWrapper ? choicesOf(schema.unwrap()) : [schema];
}

export type Container = z.ZodObject | z.ZodRecord | z.ZodArray;

export function isContainer(schema: Schema): schema is Container {
  return schema instanceof z.ZodObject || schema instanceof z.ZodRecord || schema instanceof z.ZodArray;
}

/** The form that a list or a mapping would be read as, if the schema takes one. */
export function containerFor(schema: Schema, value: unknown): Container | undefined {
  const fits = (choice: Container): boolean => (choice instanceof z.ZodArray ? Array.isArray(value) : isMapping(value));
  return choicesOf(schema).filter(isContainer).find(fits);
}

export function childOf(container: Container, key: string): Schema | undefined {
  if (container instanceof z.ZodArray) return container.element;
  if (container instanceof z.ZodRecord) return container.valueType;
  return Object.hasOwn(container.shape, key) ? container.shape[key] : undefined;
}

export function takesText(schema: Schema): boolean {
  return choicesOf(schema).some((choice) => choice instanceof z.ZodString);
}

/** The fixed values that a schema takes. */
export function literalsOf(schema: Schema): unknown[] {
  return choicesOf(schema).flatMap((choice): unknown[] => {
    if (choice instanceof z.ZodEnum) return choice.options;
    if (choice instanceof z.ZodBoolean) return [true, false];
    return choice instanceof z.ZodLiteral ? [...choice.values] : [];
  });
}

/** What a schema takes, in words: `text or a list`. */
export function expectedOf(schema: Schema): string {
  const forms = choicesOf(schema).flatMap((choice) => {
    if (choice instanceof z.ZodObject) return [`a mapping with ${Object.keys(choice.shape).slice(0, 4).join(', ')}`];
    if (choice instanceof z.ZodRecord) return ['a mapping'];
    if (choice instanceof z.ZodArray) return ['a list, such as [a, b] or lines that start with "- "'];
    if (choice instanceof z.ZodString) return ['text'];
    if (choice instanceof z.ZodNumber) return ['a number'];
    if (choice instanceof z.ZodCustom) return ['code, in a TypeScript scenario'];
    return quantityInputs.get(choice)?.expected ?? literalsOf(choice).map(String);
  });
  return new Intl.ListFormat('en', { type: 'disjunction' }).format(new Set(forms));
}
