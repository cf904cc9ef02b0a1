import { z } from 'zod';
import { bytes, count, positiveTimeMs, startMs } from '../../contract/quantity-schemas.ts';
import { commonKeys, type Scenario, scheduleKeys } from '../../contract/scenario.ts';
import { oneOrMore } from '../../contract/target-schema.ts';
import { chaosKey, faultsKey } from '../../faults/fault-keys.ts';
import type { TargetKeys } from '../../reports/comparison/likeness.ts';
import { STACK_FAULTS, type StackFaultInput } from '../faults/table.ts';

/** This is loose because a workload adds keys. `stackSchema` makes it strict. */
export const stackTargetSchema = z.looseObject({
  stack: z.string().describe('The workload that the bundled system runs.'),
  engine: z.string().optional().describe('The URL of an engine that is already running. The run then starts no stack.'),
  urls: oneOrMore.optional().describe('With engine: the URLs of the running gateways.'),
  gateways: count.optional().describe('How many gateways. Chosen from the audience when left out.'),
  natsServers: z.literal([1, 3]).default(1).describe('One server, or a cluster of three.'),
  maxUnreadBytes: bytes
    .default(512_000)
    .describe('A gateway evicts a viewer that leaves more than this unread. Default 512KB.'),
  maxUnreadTime: positiveTimeMs
    .default(5000)
    .describe('A gateway evicts a viewer that leaves data unread for longer. Default 5s.'),
});

/** This is loose because a workload adds keys. `stackSchema` makes it strict. */
const stackPublish = z.looseObject({
  ...scheduleKeys,
  cues: z
    .array(
      z.strictObject({
        at: startMs,
        event: z.string().describe('The kind of event, such as wicket.'),
      }),
    )
    .default([])
    .describe('Events that the generated traffic must have.'),
});

export const stackScenarioSchema = z.strictObject({
  ...commonKeys,
  target: stackTargetSchema.describe('The system under test: your own (protocol and url), or the bundled one (stack).'),
  publish: stackPublish.prefault({}).describe('The events that the run publishes.'),
  faults: faultsKey<StackFaultInput>(STACK_FAULTS),
  chaos: chaosKey(STACK_FAULTS.kinds),
});

export type StackTarget = z.output<typeof stackTargetSchema>;
export type StackScenario = z.output<typeof stackScenarioSchema>;

/** The keys of `target` that set up a system that the run starts, and those that name one that is running. */
export const STACK_TARGET_KEYS: TargetKeys = {
  settings: ['target.gateways', 'target.natsServers', 'target.maxUnreadBytes', 'target.maxUnreadTime'],
  addresses: ['target.engine', 'target.urls'],
};

export function usesStack(scenario: Scenario): scenario is StackScenario {
  return 'stack' in scenario.target;
}

/** Whether the run starts the bundled system, as it does unless the scenario names gateways that are running. */
export function launchesStack(scenario: Scenario): boolean {
  return usesStack(scenario) && scenario.target.urls === undefined;
}
