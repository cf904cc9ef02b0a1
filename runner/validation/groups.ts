import type { Scenario } from '../../contract/scenario.ts';
import { type Problem, problemAt } from './problem.ts';

export function* groupProblems(scenario: Scenario): Generator<Problem> {
  const names = new Set<string>();
  for (const [index, group] of scenario.viewers.entries()) {
    const at = (key: string, message: string): Problem => problemAt(`viewers.${index}.${key}`, message);
    if (names.has(group.name)) yield at('name', `another group is already named "${group.name}"`);
    names.add(group.name);
    if (group.stay !== undefined && group.churn !== undefined)
      yield at('churn', 'give stay (viewers leave) or churn (viewers leave and are replaced), not both');
    if (group.link?.flap && group.link.flap.for >= group.link.flap.every)
      yield at('link.flap.for', 'must be shorter than every, or the viewers never come back');
    if (group.reconnect && group.reconnect.base > group.reconnect.max)
      yield at('reconnect.base', 'is longer than reconnect.max');
  }
}
