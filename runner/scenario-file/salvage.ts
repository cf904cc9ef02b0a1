import { z } from 'zod';
import { nearestName } from '../../contract/nearest-name.ts';
import { type KeyPath, type Problem, problemAt } from '../validation/problem.ts';
import { childOf, choicesOf, containerFor, expectedOf, literalsOf, type Schema, takesText } from './schema-choices.ts';
import { REPORTED } from './source.ts';

export interface Unreadable extends Problem {
  /** What was wanted, for a message that must not quote the value. */
  readonly expected: string;
}

export interface Salvaged<T> {
  /** Holds a stand-in at each of `standIns`. */
  readonly value: T;
  readonly standIns: readonly KeyPath[];
  readonly problems: readonly Unreadable[];
}

/** A value of the right shape, of the kind that validation passes over. */
function standIn(schema: Schema): unknown {
  if (takesText(schema)) return z.safeParse(schema, '').data ?? '';
  const [first] = choicesOf(schema);
  if (first instanceof z.ZodArray) return [];
  if (first instanceof z.ZodRecord) return {};
  if (!(first instanceof z.ZodObject)) return Number.NaN;
  const entries = Object.entries(first.shape).map(([key, child]) => {
    const byDefault = z.safeParse(child, undefined);
    return [key, byDefault.success ? byDefault.data : standIn(child)];
  });
  return Object.fromEntries(entries);
}

function whyWrong(schema: Schema, value: unknown, issue: z.core.$ZodIssue | undefined): string {
  const expected = expectedOf(schema);
  if (value === undefined) return `is missing: give ${expected}`;
  if (value === null) return `has no value: give ${expected}`;
  if (issue?.code === 'too_small') return issue.origin === 'number' ? 'must be more than zero' : 'must not be empty';
  const isCode = choicesOf(schema).every((choice) => choice instanceof z.ZodCustom);
  if (issue?.code === 'invalid_format' || (issue?.code === 'custom' && !isCode)) return issue.message;
  const nearest = typeof value === 'string' ? nearestName(value, literalsOf(schema).map(String)) : undefined;
  return nearest ? `"${value}" is not a choice: did you mean "${nearest}"?` : `must be ${expected}`;
}

/** Parses as much as can be parsed, so that one wrong value hides neither another nor the problems between keys. */
export function salvage<T>(rootSchema: z.ZodType<T>, root: unknown): Salvaged<T> {
  const problems: Unreadable[] = [];
  const standIns: KeyPath[] = [];

  function replace(schema: Schema, path: KeyPath, message?: string): unknown {
    if (message) problems.push({ ...problemAt(path, message), expected: expectedOf(schema) });
    standIns.push(path);
    return standIn(schema);
  }

  function visit(schema: Schema, value: unknown, path: KeyPath): unknown {
    if (value === REPORTED) return replace(schema, path);
    const parsed = z.safeParse(schema, value);
    if (parsed.success) return parsed.data;
    const container = containerFor(schema, value);
    if (!container) return replace(schema, path, whyWrong(schema, value, parsed.error.issues[0]));

    let parts: unknown;
    if (container instanceof z.ZodArray) {
      const items = value as unknown[];
      if (items.length === 0) return replace(schema, path, 'must not be empty');
      parts = Array.from(items, (item, index) => visit(container.element, item, [...path, index]));
    } else {
      const written = value as Record<string, unknown>;
      const keys = Object.keys(container instanceof z.ZodObject ? container.shape : written);
      const entries = keys.flatMap((key) => {
        if (container instanceof z.ZodRecord) visit(container.keyType, key, [...path, key]);
        const child = visit(childOf(container, key) ?? z.never(), written[key], [...path, key]);
        return child === undefined ? [] : [[key, child]];
      });
      parts = Object.fromEntries(entries);
    }
    // A mapping or list that could have been text is turned into text only as a whole, so a partial one is of no use.
    return takesText(schema) ? replace(schema, path) : parts;
  }

  const whole = rootSchema.safeParse(root);
  if (whole.success) return { value: whole.data, standIns, problems };
  const value = visit(rootSchema, root, []) as T;
  // Whatever the schema refuses must be refused, even if no part of it is wrong when taken alone.
  if (standIns.length === 0)
    for (const { path, message } of whole.error.issues) replace(rootSchema, path.map(String), message);
  return { value, standIns, problems };
}
