import type { z } from 'zod';
import type { StackScenario } from '../../contract/scenario.ts';
import type { KeyPath } from '../../runner/validation/problem.ts';
import type { Workload } from '../../stack-api/workload.ts';
import { loadWorkload, WORKLOAD_NAMES } from '../workloads.ts';
import { stackSchemaFor } from './stack-schema.ts';

const ALL: readonly Workload[] = await Promise.all(WORKLOAD_NAMES.map(loadWorkload));

export function workloadNamed(name: unknown): Workload | undefined {
  return ALL[WORKLOAD_NAMES.indexOf(String(name))];
}

/** With no workload it takes the keys of all: for editors, and for a scenario whose workload is misspelt. */
export function stackSchema(workload?: Workload): z.ZodType<StackScenario> {
  return stackSchemaFor(WORKLOAD_NAMES, workload ? [workload] : ALL);
}

/** The keys that workloads add, each with its schema. */
export const WORKLOAD_KEYS: readonly { path: KeyPath; schema: z.core.$ZodType }[] = ALL.flatMap(({ keys = {} }) =>
  Object.entries(keys).flatMap(([part, shape]) =>
    Object.entries(shape).map(([key, schema]) => ({ path: [part, key], schema })),
  ),
);
