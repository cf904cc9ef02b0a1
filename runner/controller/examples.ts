import type { Result } from '../../contract/result.ts';
import { type Plan, splitCohort, topicName } from '../../loadgen/plan/plan.ts';
import type { EndpointLayout } from '../../loadgen/tally/totals.ts';
import type { ViewerExample } from '../../loadgen/worker/messages.ts';

const MAX_EXAMPLES = 10;

/** A few of the viewers that ended with a wrong picture, and of those that only missed events. */
export function describeExamples(
  { plan, gatewayNames, endpoints }: EndpointLayout & { plan: Plan; gatewayNames: readonly string[] },
  wrong: readonly ViewerExample[],
  missing: readonly ViewerExample[],
): Result['examples'] {
  const wrongNumbers = new Set(wrong.map(({ number }) => number));
  const chosen = [...wrong.slice(0, MAX_EXAMPLES / 2), ...missing.filter(({ number }) => !wrongNumbers.has(number))];
  return chosen.slice(0, MAX_EXAMPLES).map(({ number, cohort, topic, missed }) => {
    const { group, endpoint } = splitCohort(plan, cohort);
    return {
      viewer: number,
      group: plan.groups[group]!.name,
      gateway: endpoints?.[endpoint]?.name ?? gatewayNames[endpoints?.[endpoint]?.gateway ?? endpoint]!,
      topic: topicName(plan, topic),
      missed,
      wrongState: wrongNumbers.has(number),
    };
  });
}
