import { z } from 'zod';
import { nearestName, suggestName } from '../../contract/nearest-name.ts';
import { referenceTo, type Variable } from '../secrets/variables.ts';
import { type KeyPath, type Problem, problemAt } from '../validation/problem.ts';
import { childOf, choicesOf, containerFor, isContainer, literalsOf, type Schema, takesText } from './schema-choices.ts';
import { Bare, REPORTED } from './source.ts';

/** A value that was filled in from the environment. */
export interface Filled {
  readonly path: KeyPath;
  readonly template: string;
  readonly variables: readonly Variable[];
}

export interface Interpreted {
  readonly input: unknown;
  /** The paths of the scenario's free texts. Quantities and fixed words are left out, since they hold no secret. */
  readonly texts: readonly KeyPath[];
  readonly filled: readonly Filled[];
  readonly problems: readonly Problem[];
}

const DEEPEST = 32;
const YAML_WORDS = new Map([
  ['yes', 'true'],
  ['on', 'true'],
  ['no', 'false'],
  ['off', 'false'],
]);

const REFERENCE = /\$\$\{|\$\{([A-Za-z_]\w*)(?::-([^{}]*))?\}|\$\{/g;

function whyMissing(name: string): string {
  // CI systems turn a secret that was never set into an empty one.
  if (process.env[name] === '') return `the environment variable ${name} is empty: write \${${name}:-} to allow that`;
  const nearest = nearestName(name, Object.keys(process.env));
  return `the environment variable ${name} is not set${nearest ? `: did you mean ${nearest}?` : ''}`;
}

/** Fills in `${NAME}` and `${NAME:-fallback}`, once: a value that itself holds `${` stays as it is. */
function substitute(template: string): { text: string; variables: Variable[]; errors: string[] } {
  const variables: Variable[] = [];
  const errors: string[] = [];
  const text = template.replace(REFERENCE, (match, name?: string, fallback?: string, offset = 0): string => {
    if (match === '$${') return '${';
    if (name === undefined) {
      errors.push(`\${ must start a variable such as ${referenceTo('NAME')}: write $\${ for the characters themselves`);
      return match;
    }
    const value = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
    if (value) {
      const before = /[^{}]*$/.exec(template.slice(Math.max(0, offset - 8), offset))?.[0] ?? '';
      const after = /^[^${}]{0,8}/.exec(template.slice(offset + match.length))?.[0] ?? '';
      variables.push({ name, value, before, after });
    } else if (fallback === undefined) errors.push(whyMissing(name));
    return value || (fallback ?? match);
  });
  return { text, variables, errors };
}

/**
 * Gives each written value the type that the schema asks for there, fills in the environment, and reports keys that
 * the schema lacks. A key that `otherKind.schema` has in that place is reported with `otherKind.message`.
 */
export function interpret(root: unknown, schema: Schema, otherKind?: { schema: Schema; message: string }): Interpreted {
  const problems: Problem[] = [];
  const filled: Filled[] = [];
  const texts: KeyPath[] = [];

  function refuse(path: KeyPath, ...messages: string[]): typeof REPORTED {
    problems.push(...messages.map((message) => problemAt(path, message)));
    return REPORTED;
  }

  function whyUnknown(key: string, valid: string[], otherKindsKeys: string[]): string {
    if (key.includes(':')) return `put a space after the colon that follows ${key.split(':')[0]}`;
    return otherKind && otherKindsKeys.includes(key) ? otherKind.message : `unknown key: ${suggestName(key, valid)}`;
  }

  function scalar(value: string | Bare, schema: Schema, path: KeyPath): unknown {
    const choices = choicesOf(schema);
    // Only JSON data takes both text and booleans, and there YAML's own types stand.
    const isData = takesText(schema) && choices.some((choice) => choice instanceof z.ZodBoolean);
    if (value instanceof Bare && isData) {
      const isExact = !/^[+-]?0\d/.test(value.text) && Math.abs(Number(value.value)) <= Number.MAX_SAFE_INTEGER;
      return isExact ? value.value : refuse(path, 'this number would not be kept as typed: put quotes round it');
    }
    const template = value instanceof Bare ? value.text : value;
    const { text, variables, errors } = substitute(template);
    if (errors.length > 0) return refuse(path, ...errors);
    if (variables.length > 0) filled.push({ path, template, variables });
    if (takesText(schema)) {
      texts.push(path);
      return text;
    }
    const word = text.trim().toLowerCase();
    const literal = literalsOf(schema).find((one) => String(one).toLowerCase() === (YAML_WORDS.get(word) ?? word));
    const isNumber = choices.some((choice) => choice instanceof z.ZodNumber) && /^-?\d*\.?\d+(e[+-]?\d+)?$/.test(word);
    return literal ?? (isNumber ? Number(word) : text);
  }

  function visit(value: unknown, schema: Schema, other: Schema | undefined, path: KeyPath): unknown {
    if (path.length > DEEPEST) return refuse(path.slice(0, 2), `is nested more than ${DEEPEST} deep, or holds itself`);
    if (typeof value === 'string' || value instanceof Bare) return scalar(value, schema, path);
    const container = containerFor(schema, value);
    if (!container) return value;
    const otherContainer = other && containerFor(other, value);
    if (container instanceof z.ZodArray) {
      const otherItem = otherContainer && childOf(otherContainer, '0');
      return (value as unknown[]).map((item, index) => visit(item, container.element, otherItem, [...path, index]));
    }

    const written = value as Record<string, unknown>;
    const valid = container instanceof z.ZodObject ? Object.keys(container.shape) : [];
    const otherKeys = otherContainer instanceof z.ZodObject ? Object.keys(otherContainer.shape) : [];
    const entries = Object.entries(written).flatMap(([typed, child]): [string, unknown][] => {
      if (child === undefined) return [];
      let key: string | undefined = typed;
      if (!childOf(container, typed)) {
        refuse([...path, typed.split(':')[0] ?? typed], whyUnknown(typed, valid, otherKeys));
        // Reading on under the key that was meant finds the problems below it, and avoids calling that key missing.
        key = otherKeys.includes(typed) ? undefined : nearestName(typed.split(':')[0] ?? typed, valid);
        if (key === undefined || key in written) return [];
      }
      const childSchema = childOf(container, key);
      if (!childSchema) return [];
      if (key !== typed && !containerFor(childSchema, child)) return [[key, REPORTED]];
      // A section whose lines are all commented out reads as null, and counts as left out.
      if (child === null && choicesOf(childSchema).every(isContainer) && path.length === 0) return [];
      return [[key, visit(child, childSchema, otherContainer && childOf(otherContainer, key), [...path, key])]];
    });
    return Object.fromEntries(entries);
  }

  return { input: visit(root, schema, otherKind?.schema, []), texts, filled, problems };
}
