import { FAULT_KINDS, type FaultKind, type FaultSpec } from '../../contract/fault-schema.ts';
import type { Scenario } from '../../contract/scenario.ts';
import { type Problem, problemAt } from './problem.ts';

const OWN_KINDS: readonly FaultKind[] = ['run', 'http'];
const INSTANT_KINDS: readonly FaultKind[] = [...OWN_KINDS, 'reset'];

/** What is wrong with a fault on one of this target's components or links. The path is within the fault. */
export type FaultRule = (fault: FaultSpec, kind: FaultKind) => Problem | undefined;

export function* faultProblems(scenario: Scenario, faultProblem: FaultRule): Generator<Problem> {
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
    const problem = faultProblem(fault, kind);
    if (problem) yield problemAt(['faults', index, ...problem.path], problem.message);
  }
}
