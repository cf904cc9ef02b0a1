import type { Scenario } from '../../contract/scenario.ts';
import { type BudgetRules, budgetProblems } from './budgets.ts';
import { type FaultRules, faultProblems } from './faults.ts';
import { groupProblems } from './groups.ts';
import { limitProblems } from './limits.ts';
import { loadProblems } from './loads.ts';
import { placeholderProblems } from './placeholders.ts';
import type { Problem } from './problem.ts';
import { subscriptionProblems } from './subscriptions.ts';
import { timingProblems } from './timing.ts';

/** The answers that only a kind of target can give, and that the validation of any scenario needs. */
export interface TargetRules extends BudgetRules, FaultRules {
  readonly hasTokens: boolean;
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
    ...placeholderProblems(scenario, rules.hasTokens),
    ...budgetProblems(scenario, rules),
  ];
}
