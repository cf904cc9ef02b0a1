import type { Scenario } from '../../contract/scenario.ts';
import { type BudgetRules, budgetProblems } from './budgets.ts';
import { type FaultRules, faultProblems } from './faults.ts';
import { limitProblems } from './limits.ts';
import { loadProblems } from './loads.ts';
import { type PlaceholderRules, placeholderProblems } from './placeholders.ts';
import { type Problem, problemAt } from './problem.ts';
import { subscriptionProblems } from './subscriptions.ts';
import { timingProblems } from './timing.ts';

/** The answers that only a kind of target can give, and that the validation of any scenario needs. */
export interface TargetRules extends BudgetRules, FaultRules, PlaceholderRules {}

function* groupProblems(scenario: Scenario): Generator<Problem> {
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

/** What can be wrong with a scenario whatever its kind of target. Each kind adds problems of its own. */
export function commonProblems(scenario: Scenario, rules: TargetRules): Problem[] {
  return [
    ...limitProblems(scenario),
    ...groupProblems(scenario),
    ...subscriptionProblems(scenario),
    ...timingProblems(scenario),
    ...faultProblems(scenario.faults, rules),
    ...loadProblems(scenario),
    ...placeholderProblems(scenario, rules),
    ...budgetProblems(scenario, rules),
  ];
}
