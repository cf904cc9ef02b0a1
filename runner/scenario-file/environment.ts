import { nearestName } from '../../contract/nearest-name.ts';
import { referenceTo, type Variable } from '../secrets/variables.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

export interface Substitution {
  readonly text: string;
  readonly variables: readonly Variable[];
  readonly errors: readonly string[];
}

const REFERENCE = /\$\$\{|\$\{([A-Za-z_]\w*)(?::-([^{}]*))?\}|\$\{/g;

function whyMissing(name: string, environment: Environment): string {
  // CI systems turn a secret that was never set into an empty one.
  if (environment[name] === '') return `the environment variable ${name} is empty: write \${${name}:-} to allow that`;
  const nearest = nearestName(name, Object.keys(environment));
  return `the environment variable ${name} is not set${nearest ? `: did you mean ${nearest}?` : ''}`;
}

/** Fills in `${NAME}` and `${NAME:-fallback}`, once: a value that itself holds `${` stays as it is. */
export function substitute(template: string, environment: Environment): Substitution {
  const variables: Variable[] = [];
  const errors: string[] = [];
  const text = template.replace(REFERENCE, (match, name?: string, fallback?: string, offset = 0): string => {
    if (match === '$${') return '${';
    if (name === undefined) {
      errors.push(`\${ must start a variable such as ${referenceTo('NAME')}: write $\${ for the characters themselves`);
      return match;
    }
    const value = Object.hasOwn(environment, name) ? environment[name] : undefined;
    if (value) {
      const before = /[^{}]*$/.exec(template.slice(Math.max(0, offset - 8), offset))?.[0] ?? '';
      const after = /^[^${}]{0,8}/.exec(template.slice(offset + match.length))?.[0] ?? '';
      variables.push({ name, value, before, after });
    } else if (fallback === undefined) errors.push(whyMissing(name, environment));
    return value || (fallback ?? match);
  });
  return { text, variables, errors };
}
