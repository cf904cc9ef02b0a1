import type { PlannedGroup } from '../../loadgen/plan/plan.ts';
import { planGroups } from '../../loadgen/plan/plan-groups.ts';
import type { TargetedScenario } from '../../runner/targets/target.ts';
import type { Waves } from '../search/trial-shapes.ts';

export async function plannedGroupsOf({ scenario, kind }: TargetedScenario): Promise<PlannedGroup[]> {
  const followsEvents = scenario.viewers.some(({ after }) => after !== undefined);
  const tagTimes = followsEvents ? (await kind.script(scenario)).tagTimes : new Map();
  return planGroups(scenario, tagTimes);
}

export async function wavesOf(targeted: TargetedScenario): Promise<Waves> {
  return (await plannedGroupsOf(targeted)).map(({ wavesAtMs }) => wavesAtMs.length);
}
