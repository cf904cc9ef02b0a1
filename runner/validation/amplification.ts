import { inputLoadsOf } from '../../contract/amplification-schema.ts';
import type { OwnScenario } from '../targets/own-scenario.ts';
import { type Problem, problemAt } from './problem.ts';
import { urlProblems } from './requests.ts';

/** Whether the scenario says where each count of `amplification` comes from. */
export function* amplificationProblems(scenario: OwnScenario): Generator<Problem> {
  if (scenario.amplification === undefined) return;
  const { url, ...counters } = scenario.amplification;
  const named = Object.entries(counters).flatMap(([key, counter]) => (counter === undefined ? [] : key));
  if (url === undefined)
    for (const key of named) yield problemAt(['amplification', key], 'needs amplification.url, where it can be read');
  else if (named.length === 0) yield problemAt('amplification.url', 'would be ignored, as no counter is named');
  else yield* urlProblems(['amplification', 'url'], url, ['http', 'https']);
  if (counters.inputs === undefined && scenario.publish === undefined && inputLoadsOf(scenario).length === 0)
    yield problemAt('amplification.inputs', 'is needed, as the run has no publish, writes or requests with a body');
}
