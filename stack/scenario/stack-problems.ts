import type { FaultSpec } from '../../contract/fault-schema.ts';
import { loadsOf } from '../../contract/loads.ts';
import { suggestName } from '../../contract/nearest-name.ts';
import type { KeyedKind } from '../../faults/fault-kind.ts';
import { PLACEHOLDER } from '../../loadgen/template.ts';
import { commonProblems } from '../../runner/validation/common-problems.ts';
import { sizeProblems } from '../../runner/validation/limits.ts';
import { type KeyPath, type Problem, problemAt } from '../../runner/validation/problem.ts';
import { multiTopicGroups } from '../../runner/validation/subscriptions.ts';
import { MAX_SUBSCRIPTIONS, TOPIC_PATTERN } from '../../stack-api/wire.ts';
import { isServed, type ServedWorkload, type Workload } from '../../stack-api/workload.ts';
import { STACK_FAULTS } from '../faults/table.ts';
import { runningStackProblems } from './running-stack.ts';
import { MAX_EVENT_BYTES } from './stack-outline.ts';
import type { StackScenario, StackTarget } from './stack-scenario.ts';

const SCRIPT_KEYS = ['at', 'until', 'size', 'cues'];

function whyOutOfRange(fault: FaultSpec, { key, kind }: KeyedKind, stack: StackTarget): string | undefined {
  if (typeof fault.which !== 'number') return undefined;
  const component = kind.on === 'links' ? 'gateway' : fault[key];
  if (typeof component !== 'string') return undefined;
  if (component !== 'gateway' && component !== 'nats' && fault.which > 1) return `there is only one ${component}`;
  if (component === 'nats' && fault.which > stack.natsServers) return `target.natsServers is ${stack.natsServers}`;
  if (component !== 'gateway' || !(fault.which > (stack.gateways ?? 1))) return undefined;
  return stack.gateways === undefined
    ? 'the run may start fewer gateways: set target.gateways'
    : `target.gateways is ${stack.gateways}`;
}

function whyNoComponent(name: string, stack: StackTarget, served: ServedWorkload | undefined): string | undefined {
  if (stack.engine !== undefined) return 'the processes of a stack that is already running cannot be read';
  const [, kind, number] = /^(gateway|nats)-([1-9]\d*)$/.exec(name) ?? [];
  const most = kind === 'nats' ? stack.natsServers : (stack.gateways ?? Infinity);
  if (kind !== undefined) return Number(number) > most ? `the last of its kind is ${kind}-${most}` : undefined;
  const others = [...(served ? Object.keys(served.services) : ['engine']), ...(served?.needsRedis ? ['redis'] : [])];
  if (others.includes(name)) return undefined;
  return `no component is named "${name}": ${suggestName(name, ['gateway-1', 'nats-1', ...others])}`;
}

function* topicProblems(scenario: StackScenario, served: ServedWorkload | undefined): Generator<Problem> {
  const { name, count } = scenario.topics;
  if (!TOPIC_PATTERN.test(name.replace(PLACEHOLDER, String(count).padEnd(8, '0'))))
    yield problemAt('topics.name', 'on the bundled stack a topic has up to 64 letters, digits, - and _');
  for (const { group, index, key } of multiTopicGroups(scenario)) {
    if (served) yield problemAt(key, 'does not suit this workload, whose viewers each keep one topic');
    else if ((group.topics ?? 1) > MAX_SUBSCRIPTIONS)
      yield problemAt(`viewers.${index}.topics`, `the bundled gateways allow ${MAX_SUBSCRIPTIONS}`);
  }
}

function* loadProblems(scenario: StackScenario, workload: Workload | undefined): Generator<Problem> {
  for (const { path, load } of loadsOf(scenario)) {
    const at = (key: string, message: string): Problem => problemAt([...path, key], message);
    if (load.url !== undefined)
      yield at('url', "is for a target of your own: on the bundled stack the workload's driver makes the requests");
    if (workload === undefined) continue;
    if ('every' in load && load.send !== undefined)
      yield at('send', 'is for a target of your own: the bundled gateways take no writes');
    const kind = 'rate' in load ? 'requests' : 'writes';
    const names = (isServed(workload) && workload[kind]) || [];
    if (names.length === 0) yield problemAt(path, `this workload has no ${kind}`);
    else if (!names.includes(load.name))
      yield at('name', `this workload has no "${load.name}": ${suggestName(load.name, names)}`);
  }
}

/** What a workload with services of its own needs of its scenario. */
function* servedProblems(
  scenario: StackScenario,
  isWritten: (path: KeyPath) => boolean,
  { latestOnly }: ServedWorkload,
): Generator<Problem> {
  for (const key of SCRIPT_KEYS)
    if (isWritten(['publish', key]))
      yield problemAt(['publish', key], 'would be ignored: this workload publishes by itself, when requests come');
  if (scenario.target.engine !== undefined)
    yield problemAt('target.engine', 'this workload needs a stack that the run starts itself');
  if (scenario.topics.latestOnly !== latestOnly)
    yield problemAt('topics.latestOnly', `must be ${latestOnly} for this workload`);
}

/** Everything that is wrong between the keys of a scenario. `workload` is undefined if its name could not be read. */
export function stackProblems(
  scenario: StackScenario,
  isWritten: (path: KeyPath) => boolean,
  workload: Workload | undefined,
): Problem[] {
  const served = workload && isServed(workload) ? workload : undefined;
  return [
    ...commonProblems(scenario, {
      hasTokens: false,
      hasDriver: served !== undefined,
      checkNames: Object.keys(served?.checks ?? {}),
      whyNoFigure: ([section, name = '']) =>
        section === 'components' && workload ? whyNoComponent(name, scenario.target, served) : undefined,
      faults: STACK_FAULTS,
      faultProblem(fault, kind) {
        const why = whyOutOfRange(fault, kind, scenario.target);
        return why === undefined ? undefined : problemAt('which', `is ${fault.which}, but ${why}`);
      },
    }),
    ...sizeProblems('publish.size', scenario.publish.size, MAX_EVENT_BYTES),
    ...topicProblems(scenario, served),
    ...runningStackProblems(scenario, isWritten),
    ...loadProblems(scenario, workload),
    ...(served ? servedProblems(scenario, isWritten, served) : []),
  ];
}
