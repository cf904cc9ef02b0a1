import type { FaultSpec } from '../contract/fault-schema.ts';
import { delay } from './delay.ts';
import type { FaultCatalog } from './fault-kind.ts';
import { kill } from './kill.ts';
import { http, run } from './own-fault.ts';
import { partition } from './partition.ts';
import { pause } from './pause.ts';
import { reset } from './reset.ts';
import { rollingRestart } from './rolling-restart.ts';
import { throttle } from './throttle.ts';

/** The kinds of fault that suit any target, by their keys. Changing the order changes the chaos that a seed draws. */
export const FAULT_KINDS = { kill, pause, rollingRestart, delay, reset, partition, throttle, run, http };

/** The catalog of a target that declares no parts. Its schema takes any name, and leaves the names to validation. */
export const OWN_FAULTS: FaultCatalog = { kinds: FAULT_KINDS, components: [], replicated: [], routes: [] };

/** Whether any of these faults is the user's own command or call. */
export function hasSteps(faults: readonly FaultSpec[]): boolean {
  return Object.entries(FAULT_KINDS).some(([key, { on }]) => on === 'steps' && faults.some((fault) => fault[key]));
}
