import { type Scenario, usesStack } from '../../contract/scenario.ts';
import { runningStackProblems } from '../../stack/scenario/running-stack.ts';
import type { Workload } from '../../stack-api/workload.ts';
import { amplificationProblems } from './amplification.ts';
import { authorProblems } from './authors.ts';
import { budgetProblems } from './budgets.ts';
import { faultProblems } from './faults.ts';
import { groupProblems } from './groups.ts';
import { limitProblems } from './limits.ts';
import { loadProblems } from './loads.ts';
import { measuringProblems } from './measuring.ts';
import { placeholderProblems } from './placeholders.ts';
import type { KeyPath, Problem } from './problem.ts';
import { protocolProblems } from './protocols.ts';
import { requestProblems } from './requests.ts';
import { subscriptionProblems } from './subscriptions.ts';
import { timingProblems } from './timing.ts';

/**
 * Everything that is wrong between the keys of a scenario. `isWritten` tells a key that the user wrote from a default.
 *
 * So that one wrong value hides no other problem, the scenario may hold stand-ins for values that could not be read:
 * empty text, and NaN for anything else. No check objects to a stand-in elsewhere than at its own path.
 */
export function checkScenario(
  scenario: Scenario,
  isWritten: (path: KeyPath) => boolean = () => false,
  workload?: Workload,
): Problem[] {
  return [
    ...limitProblems(scenario),
    ...groupProblems(scenario),
    ...subscriptionProblems(scenario, workload),
    ...timingProblems(scenario),
    ...faultProblems(scenario),
    ...(usesStack(scenario)
      ? runningStackProblems(scenario, isWritten)
      : [
          ...protocolProblems(scenario, isWritten),
          ...measuringProblems(scenario, isWritten),
          ...authorProblems(scenario),
          ...amplificationProblems(scenario),
        ]),
    ...requestProblems(scenario),
    ...loadProblems(scenario, isWritten, workload),
    ...placeholderProblems(scenario),
    ...budgetProblems(scenario, workload),
  ];
}
