import { z } from 'zod';
import { faultsKey } from '../../faults/fault-keys.ts';
import type { KeyPath } from '../../runner/validation/problem.ts';
import { isServed, type Workload } from '../../stack-api/workload.ts';
import { STACK_FAULTS } from '../faults/table.ts';
import { loadWorkload, WORKLOAD_NAMES } from '../workloads.ts';
import { type StackScenario, stackScenarioSchema } from './stack-scenario.ts';

const ALL: readonly Workload[] = await Promise.all(WORKLOAD_NAMES.map(loadWorkload));

export function workloadNamed(name: unknown): Workload | undefined {
  return ALL[WORKLOAD_NAMES.indexOf(String(name))];
}

/** The keys that workloads add, each with its schema. */
export const WORKLOAD_KEYS: readonly { path: KeyPath; schema: z.core.$ZodType }[] = ALL.flatMap(({ keys = {} }) =>
  Object.entries(keys).flatMap(([part, shape]) =>
    Object.entries(shape).map(([key, schema]) => ({ path: [part, key], schema })),
  ),
);

/** What `kill` and `pause` can name. */
function componentsOf(workload: Workload): readonly string[] {
  if (!isServed(workload)) return STACK_FAULTS.components;
  return ['gateway', ...Object.keys(workload.services), 'nats', ...(workload.needsRedis ? ['redis'] : [])];
}

/**
 * The strict schema of a scenario for one workload. With no workload it takes the keys and components of all of them,
 * for editors and for a scenario whose workload is misspelt.
 */
export function stackSchema(only?: Workload): z.ZodType<StackScenario> {
  const workloads = only ? [only] : ALL;
  const { shape } = stackScenarioSchema;
  const keysOf = (part: 'target' | 'publish'): z.ZodRawShape =>
    Object.assign({}, ...workloads.map((workload) => workload.keys?.[part]));
  return stackScenarioSchema.extend({
    target: z
      .strictObject({
        ...shape.target.shape,
        stack: z.enum(WORKLOAD_NAMES).meta({ ...shape.target.shape.stack.meta() }),
        ...keysOf('target'),
      })
      .meta({ ...shape.target.meta() }),
    publish: z
      .strictObject({ ...shape.publish.unwrap().shape, ...keysOf('publish') })
      .prefault({})
      .meta({ ...shape.publish.meta() }),
    faults: faultsKey({ ...STACK_FAULTS, components: [...new Set(workloads.flatMap(componentsOf))] }),
  });
}
