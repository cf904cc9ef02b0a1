import { amplificationProblems } from './checks/amplification.ts';
import { authorProblems } from './checks/authors.ts';
import { budgetProblems } from './checks/budgets.ts';
import { faultProblems } from './checks/faults.ts';
import { groupProblems } from './checks/groups.ts';
import { limitProblems } from './checks/limits.ts';
import { loadProblems } from './checks/loads.ts';
import { measuringProblems } from './checks/measuring.ts';
import { placeholderProblems } from './checks/placeholders.ts';
import type { KeyPath, Problem } from './checks/problem.ts';
import { protocolProblems } from './checks/protocols.ts';
import { requestProblems } from './checks/requests.ts';
import { runningStackProblems } from './checks/running-stack.ts';
import { subscriptionProblems } from './checks/subscriptions.ts';
import { timingProblems } from './checks/timing.ts';
import { type Scenario, usesStack } from './scenario.ts';
import type { Workload } from './workload.ts';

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
