import type { Result } from '../../contract/result.ts';
import type { Scenario } from '../../contract/scenario.ts';
import { blankScenarioText } from '../secrets/credentials.ts';
import type { KeyPath } from '../validation/problem.ts';
import { isMapping } from './source.ts';

/** The name of a group, a request, a write or a step, by which a result and its metrics are keyed. */
export function isFigureName(path: KeyPath): boolean {
  return /^(?:requests\.\d+|target\.steps\.\d+|viewers\.\d+(?:\.writes\.\d+)?)\.name$/.test(path.join('.'));
}

/** A result is keyed by names and judged by its budgets, so these are shown as they ran. */
export function isAlwaysShown(path: KeyPath): boolean {
  return path[0] === 'budgets' || isFigureName(path);
}

/** A JSON-safe copy of a scenario with its credentials blanked, and the credentials that it had. */
export function blankScenario(scenario: Scenario): { shown: Result['scenario']; credentials: string[] } {
  const credentials: string[] = [];

  function copy(value: unknown, path: KeyPath, previous?: unknown): unknown {
    // `target.state` is code with arbitrary data attached, so it is hidden as a function is.
    if (typeof value === 'function' || path.join('.') === 'target.state') return '[function]';
    if (Array.isArray(value)) return value.map((item, index) => copy(item, [...path, index], value[index - 1]));
    if (isMapping(value))
      return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, copy(child, [...path, key])]));
    if (typeof value !== 'string' || isAlwaysShown(path)) return value;
    const blanked = blankScenarioText(value, path, previous);
    credentials.push(...blanked.credentials);
    return blanked.text;
  }

  return { shown: copy(scenario, []) as Result['scenario'], credentials };
}
