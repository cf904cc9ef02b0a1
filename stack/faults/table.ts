import type { FaultInput } from '../../faults/fault-keys.ts';
import type { FaultCatalog } from '../../faults/fault-kind.ts';
import { FAULT_KINDS } from '../../faults/table.ts';
import { double } from './double.ts';
import { drop } from './drop.ts';
import { UPSTREAM } from './nats-link.ts';
import { swap } from './swap.ts';

/** What can be broken in the bundled system. Changing an order here changes the chaos that a seed draws. */
export const STACK_FAULTS = {
  kinds: { ...FAULT_KINDS, drop, double, swap },
  // Every workload has these, and `chaos` keeps to them. A written fault may also name a workload's other components.
  components: ['gateway', 'engine', 'nats'],
  replicated: ['gateway'],
  routes: [UPSTREAM],
} as const satisfies FaultCatalog;

/** A fault on the bundled system, as a TypeScript scenario writes it. */
export type StackFaultInput = FaultInput<typeof STACK_FAULTS.kinds> & {
  rollingRestart?: 'gateway';
  reset?: typeof UPSTREAM;
  partition?: typeof UPSTREAM;
};
