import { type Scenario, usesStack } from '../../contract/scenario.ts';
import type { PlannedGroup } from '../../loadgen/plan/plan.ts';
import { planGroups, type TagTimes } from '../../loadgen/plan/plan-groups.ts';
import { Schedule } from '../../loadgen/plan/schedule.ts';
import { planTraffic } from '../../stack/target/stack-traffic.ts';
import { loadWorkload, SCRIPTED_VIEWERS } from '../../stack/workloads.ts';
import type { WireEvent } from '../../stack-api/wire.ts';
import type { Waves } from '../search/trial-shapes.ts';
import type { ModelEvent } from '../simulation/model.ts';

/** What a run would publish to its first topic, worked out with no target. A workload's own services have no script. */
export interface Script {
  readonly events: readonly ModelEvent[];
  readonly tagTimes: TagTimes;
  readonly designViewers: number | null;
}

export async function scriptOf(scenario: Scenario): Promise<Script> {
  if (!usesStack(scenario)) {
    const schedule = scenario.publish && new Schedule(scenario.publish, 1, scenario.duration);
    const events = Array.from({ length: schedule?.count ?? 0 }, (_, slot) => ({
      dueAtMs: schedule?.dueAtMs(slot) ?? 0,
      tag: undefined,
      isCorrection: false,
    }));
    return { events, tagTimes: new Map(), designViewers: null };
  }
  const workload = await loadWorkload(scenario.target.stack);
  const viewer = await SCRIPTED_VIEWERS[scenario.target.stack]?.();
  const { schedule, items, tagTimes } = await planTraffic(scenario, workload, 'model');
  const events = (items[0] ?? []).map(({ data, tag }, item) => ({
    dueAtMs: schedule.dueAtMs(schedule.slotOf(0, item)),
    tag,
    isCorrection: viewer?.isCorrection?.({ data } as WireEvent) ?? false,
  }));
  return { events, tagTimes, designViewers: workload.designViewers };
}

export async function plannedGroupsOf(scenario: Scenario): Promise<PlannedGroup[]> {
  const followsEvents = scenario.viewers.some(({ after }) => after !== undefined);
  const tagTimes = followsEvents ? (await scriptOf(scenario)).tagTimes : new Map();
  return planGroups(scenario, tagTimes);
}

export async function wavesOf(scenario: Scenario): Promise<Waves> {
  return (await plannedGroupsOf(scenario)).map(({ wavesAtMs }) => wavesAtMs.length);
}
