import { FAULT_KINDS, type FaultKind, type FaultSpec } from '../../contract/fault-schema.ts';
import { type Scenario, usesStack } from '../../contract/scenario.ts';
import type { StackTarget } from '../../contract/target-schema.ts';
import { type Problem, problemAt } from './problem.ts';

const OWN_KINDS: readonly FaultKind[] = ['run', 'http'];
const INSTANT_KINDS: readonly FaultKind[] = [...OWN_KINDS, 'reset'];

function whichProblem(fault: FaultSpec, kind: FaultKind, stack: StackTarget): string | undefined {
  if (typeof fault.which !== 'number') return undefined;
  const component = kind === 'kill' || kind === 'pause' ? fault[kind] : 'gateway';
  if (component !== 'gateway' && component !== 'nats' && fault.which > 1) return `there is only one ${component}`;
  if (component === 'nats' && fault.which > stack.natsServers) return `target.natsServers is ${stack.natsServers}`;
  if (component !== 'gateway' || !(fault.which > (stack.gateways ?? 1))) return undefined;
  return stack.gateways === undefined
    ? 'the run may start fewer gateways: set target.gateways'
    : `target.gateways is ${stack.gateways}`;
}

export function* faultProblems(scenario: Scenario): Generator<Problem> {
  for (const [index, fault] of scenario.faults.entries()) {
    const at = (key: string, message: string): Problem => problemAt(['faults', index, key], message);
    const [kind, second] = FAULT_KINDS.filter((name) => fault[name] !== undefined);
    if (kind === undefined) {
      yield problemAt(['faults', index], `says nothing to do: give one of ${FAULT_KINDS.join(', ')}`);
      continue;
    }
    if (second !== undefined) {
      yield at(second, `this fault is already a ${kind}: make ${second} a fault of its own`);
      continue;
    }
    if (fault.for === 0 && !INSTANT_KINDS.includes(kind))
      yield at('for', `a ${kind} needs to know how long it lasts, such as for: 5s`);
    if (fault[kind] === 0) yield at(kind, 'must be more than zero');
    if (OWN_KINDS.includes(kind)) {
      if (fault.which !== undefined) yield at('which', `means nothing to ${kind}`);
      continue;
    }
    if (fault.undo !== undefined) yield at('undo', `goes only with run or http: a ${kind} heals by itself`);
    if (!usesStack(scenario)) {
      yield at(kind, 'works only on the bundled stack: use run or http on your own system');
      continue;
    }
    const outOfRange = whichProblem(fault, kind, scenario.target);
    if (outOfRange) yield at('which', `is ${fault.which}, but ${outOfRange}`);
  }
}
