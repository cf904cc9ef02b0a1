import type { FaultSpec } from '../../contract/fault-schema.ts';
import { suggestName } from '../../contract/nearest-name.ts';
import { type FaultCatalog, type KeyedKind, kindsIn, type LinkFault, routeOf } from '../../faults/fault-kind.ts';
import type { Step } from '../../faults/step.ts';
import { type KeyPath, type Problem, problemAt } from './problem.ts';
import { callProblems, urlProblems } from './requests.ts';

export interface FaultRules {
  readonly faults: FaultCatalog;
  /** What is wrong with a fault on one of this target's components or links. The path is within the fault. */
  faultProblem(fault: FaultSpec, kind: KeyedKind): Problem | undefined;
}

function* stepProblems(path: KeyPath, step: Step | undefined): Generator<Problem> {
  if (!step || Array.isArray(step)) return;
  yield* urlProblems([...path, 'url'], step.url, ['http', 'https']);
  yield* callProblems(path, step);
}

function routeProblem(fault: FaultSpec, keyed: KeyedKind<LinkFault>, routes: readonly string[]): Problem | undefined {
  const route = routeOf(fault, keyed);
  if (routes.length === 0) return problemAt(keyed.key, 'needs a proxy on the link: declare one under proxies');
  if (route === undefined)
    return routes.length > 1 ? problemAt(keyed.key, `needs on, to say which proxy: ${routes.join(', ')}`) : undefined;
  if (routes.includes(route)) return undefined;
  return problemAt(keyed.kind.amount ? 'on' : keyed.key, `there is no proxy "${route}": ${suggestName(route, routes)}`);
}

/** What is wrong with a fault that names exactly one kind. The paths are within the fault. */
function* kindProblems(fault: FaultSpec, { key, kind }: KeyedKind, rules: FaultRules): Generator<Problem> {
  if (fault.for === 0 && !kind.mayBeInstant)
    yield problemAt('for', `a ${key} needs to know how long it lasts, such as for: 5s`);
  const message = kind.problem?.(fault[key] as never);
  if (message) yield problemAt(key, message);
  if (fault.on !== undefined && !(kind.on === 'links' && kind.amount)) yield problemAt('on', `means nothing to ${key}`);
  if (kind.on === 'steps') {
    if (fault.which !== undefined) yield problemAt('which', `means nothing to ${key}`);
    return;
  }
  if (fault.undo !== undefined) yield problemAt('undo', `goes only with run or http: a ${key} heals by itself`);
  const problem =
    (kind.on === 'links' && routeProblem(fault, { key, kind }, rules.faults.routes)) ||
    rules.faultProblem(fault, { key, kind });
  if (problem) yield problem;
}

export function* faultProblems(faults: readonly FaultSpec[], rules: FaultRules): Generator<Problem> {
  for (const [index, fault] of faults.entries()) {
    const at = (path: KeyPath, message: string): Problem => problemAt(['faults', index, ...path], message);
    const kinds = kindsIn(fault, rules.faults);
    const [first, second] = kinds;
    if (!first) yield at([], `says nothing to do: give one of ${Object.keys(rules.faults.kinds).join(', ')}`);
    else if (second)
      yield at([second.key], `this fault is already a ${first.key}: make ${second.key} a fault of its own`);
    else for (const { path, message } of kindProblems(fault, first, rules)) yield at(path, message);
    const stepKeys = kinds.flatMap(({ key, kind }) => (kind.on === 'steps' ? key : []));
    for (const key of [...stepKeys, 'undo'])
      yield* stepProblems(['faults', index, key], fault[key] as Step | undefined);
  }
}
