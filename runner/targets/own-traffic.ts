import { cuedItems, tagTimesOf } from '../../loadgen/plan/cues.ts';
import type { PlannedGroup } from '../../loadgen/plan/plan.ts';
import { planGroups } from '../../loadgen/plan/plan-groups.ts';
import { Schedule } from '../../loadgen/plan/schedule.ts';
import type { OwnPublish, OwnScenario } from './own-scenario.ts';
import type { Script } from './target-outline.ts';

export interface OwnTraffic {
  readonly schedule: Schedule;
  /** By item, and the same for every topic. */
  readonly tags: ReadonlyMap<number, string>;
}

/** When the publisher's events are due, and which of them are tagged. */
export function ownTraffic({ topics, duration }: OwnScenario, publish: OwnPublish): OwnTraffic {
  const schedule = new Schedule(publish, topics.count, duration);
  return { schedule, tags: cuedItems(schedule, publish.cues) };
}

export function ownScript(scenario: OwnScenario): Script {
  if (scenario.publish === undefined) return { events: [], tagTimes: new Map() };
  const { schedule, tags } = ownTraffic(scenario, scenario.publish);
  const events = Array.from({ length: schedule.itemsOf(0) }, (_, item) => ({
    dueAtMs: schedule.dueAtMs(schedule.slotOf(0, item)),
    tag: tags.get(item),
    isCorrection: false,
  }));
  return { events, tagTimes: tagTimesOf(schedule, tags) };
}

/** Throws a `UsageError` for a group that has no time to arrive after any event with its tag. */
export function planOwnGroups(scenario: OwnScenario): PlannedGroup[] {
  const traffic = scenario.publish && ownTraffic(scenario, scenario.publish);
  return planGroups(scenario, traffic ? tagTimesOf(traffic.schedule, traffic.tags) : new Map());
}
