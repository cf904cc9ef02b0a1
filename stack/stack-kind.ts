import { z } from 'zod';
import { planGroups } from '../loadgen/plan/plan-groups.ts';
import { valueAt } from '../runner/scenario-file/source.ts';
import type { TargetKind } from '../runner/targets/target.ts';
import type { Script } from '../runner/targets/target-outline.ts';
import type { WireEvent } from '../stack-api/wire.ts';
import { STACK_FAULTS } from './faults/table.ts';
import { stackOutline } from './scenario/stack-outline.ts';
import { stackProblems } from './scenario/stack-problems.ts';
import type { StackScenario } from './scenario/stack-scenario.ts';
import { stackSchema, WORKLOAD_KEYS, workloadNamed } from './scenario/stack-schema.ts';
import { planTraffic } from './target/stack-traffic.ts';
import { loadWorkload, SCRIPTED_VIEWERS } from './workloads.ts';

/** A workload whose own services publish has no events in its script. */
async function script(scenario: StackScenario): Promise<Script> {
  const { stack } = scenario.target;
  const viewer = await SCRIPTED_VIEWERS[stack]?.();
  const { schedule, items, tagTimes } = await planTraffic(scenario, await loadWorkload(stack), 'model');
  const events = (items[0] ?? []).map(({ data, tag }, item) => ({
    dueAtMs: schedule.dueAtMs(schedule.slotOf(0, item)),
    tag,
    isCorrection: viewer?.isCorrection?.({ data } as WireEvent) ?? false,
  }));
  return { events, tagTimes };
}

/** The bundled system, which the scenario describes by the name of a workload. */
export const stackKind: TargetKind<StackScenario> = {
  schemaFor: (target) => stackSchema(workloadNamed(valueAt(target, ['stack']))),
  otherKindsKeyMessage: 'is for a target of your own, not for the bundled stack',
  fileKeys: WORKLOAD_KEYS.filter(({ schema }) => z.globalRegistry.get(schema)?.isFile).map(({ path }) => path),
  problems: (scenario, isWritten) => stackProblems(scenario, isWritten, workloadNamed(scenario.target.stack)),
  faultCatalog: () => STACK_FAULTS,
  outline: (scenario) => stackOutline(scenario, workloadNamed(scenario.target.stack)),
  script,
  dryRun: async (scenario) => void planGroups(scenario, (await script(scenario)).tagTimes),
  open: async (scenario, context) => (await import('./target/stack-target.ts')).startStackTarget(scenario, context),
};
