import { inputLoadsOf } from '../../contract/amplification-schema.ts';
import { planSteps } from '../../contract/steps.ts';
import { noticesCrashes, ownCatalog } from '../components/declared-parts.ts';
import { whyUnwatched } from '../resources/watched-components.ts';
import type { OwnScenario } from '../targets/own-scenario.ts';
import { authorProblems } from './authors.ts';
import { commonProblems } from './common-problems.ts';
import { ownLimitProblems } from './limits.ts';
import { ownLoadProblems } from './loads.ts';
import { measuringProblems } from './measuring.ts';
import { ownFaultProblem, partProblems } from './parts.ts';
import { unusedPlaceholderProblems } from './placeholders.ts';
import { type KeyPath, type Problem, problemAt } from './problem.ts';
import { protocolProblems } from './protocols.ts';
import { ownRequestProblems, urlProblems } from './requests.ts';
import { loginPlaceholders, stepProblems } from './steps.ts';
import { ownSubscriptionProblems } from './subscriptions.ts';
import { tagProblems, whyNeverTagged } from './tags.ts';

function whyNoFigure(keys: string[], scenario: OwnScenario): string | undefined {
  const { amplification } = scenario;
  const [section, name = ''] = keys;
  const tagsAt = keys.indexOf('deliveryAge') - 2;
  if (keys[tagsAt] === 'tags') return whyNeverTagged(keys[tagsAt + 1] ?? '', scenario);
  if (section === 'system' && name === 'crashes')
    return noticesCrashes(scenario) ? undefined : 'needs a component with run or ready';
  if (section === 'system') return 'only the bundled stack has this figure';
  if (section === 'components') return whyUnwatched(name, scenario);
  if (section !== 'amplification') return undefined;
  if (amplification === undefined) return 'the scenario has no amplification';
  return name.startsWith('betweenServers') && amplification.betweenServers === undefined
    ? 'needs amplification.betweenServers, a counter of your own: viewers cannot see these messages'
    : undefined;
}

/** Whether the scenario says where each count of `amplification` comes from. */
function* amplificationProblems(scenario: OwnScenario): Generator<Problem> {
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

/** What is wrong with how the components' CPU and memory are to be read. */
function* watchProblems({ components = {} }: OwnScenario): Generator<Problem> {
  for (const [name, { pid, metrics }] of Object.entries(components)) {
    if (name === 'agents')
      yield problemAt(['components', name], "is the timeline's name for the agents: choose another");
    if (metrics === undefined) continue;
    yield* urlProblems(['components', name, 'metrics'], metrics, ['http', 'https']);
    if (pid !== undefined) yield problemAt(['components', name, 'pid'], 'would be ignored, as metrics is read instead');
  }
}

/** Everything that is wrong between the keys of a scenario for the user's own system. */
export function ownProblems(scenario: OwnScenario, isWritten: (path: KeyPath) => boolean): Problem[] {
  return [
    ...watchProblems(scenario),
    ...commonProblems(scenario, {
      hasTokens: scenario.target.tokens !== undefined,
      loginPlaceholders: loginPlaceholders(scenario.target),
      stepNames: planSteps(scenario.target.steps).map(({ name }) => name),
      hasDriver: scenario.driver !== undefined,
      checkNames: Object.keys(scenario.checks),
      whyNoFigure: (keys) => whyNoFigure(keys, scenario),
      faults: ownCatalog(scenario),
      faultProblem: (fault, keyed) => ownFaultProblem(scenario, fault, keyed),
    }),
    ...partProblems(scenario),
    ...tagProblems(scenario),
    ...ownLimitProblems(scenario),
    ...ownSubscriptionProblems(scenario),
    ...protocolProblems(scenario, isWritten),
    ...measuringProblems(scenario, isWritten),
    ...authorProblems(scenario),
    ...amplificationProblems(scenario),
    ...ownRequestProblems(scenario),
    ...ownLoadProblems(scenario),
    ...stepProblems(scenario),
    ...unusedPlaceholderProblems(scenario),
  ];
}
