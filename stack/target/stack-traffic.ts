import { topicNames } from '../../loadgen/plan/plan.ts';
import type { TagTimes } from '../../loadgen/plan/plan-groups.ts';
import { Schedule } from '../../loadgen/plan/schedule.ts';
import { isServed, type TrafficItem, type Workload } from '../../stack-api/workload.ts';
import type { StackScenario } from '../scenario/stack-scenario.ts';

export interface Traffic {
  readonly schedule: Schedule;
  readonly topics: readonly string[];
  /** By topic. */
  readonly items: readonly (readonly TrafficItem[])[];
  /** Of the first topic. */
  readonly tagTimes: TagTimes;
}

/** All that the bundled system will be sent, worked out before anything starts. A driver's requests are not in it. */
export async function planTraffic(scenario: StackScenario, workload: Workload, runId: string): Promise<Traffic> {
  const { publish, seed, duration } = scenario;
  const schedule = new Schedule(publish, scenario.topics.count, duration);
  const cues = new Map<number, string>();
  for (const { at, event } of publish.cues.toSorted((a, b) => a.at - b.at)) {
    let item = schedule.itemNear(at);
    while (cues.has(item)) item++;
    cues.set(item, event);
  }
  const topics = topicNames({ topics: scenario.topics, runId });
  const items: TrafficItem[][] = [];
  for (const [index, topic] of topics.entries()) {
    items.push(
      isServed(workload) ? [] : await workload.traffic({ seed, topic, count: schedule.itemsOf(index), cues, publish }),
    );
  }
  const tagTimes = new Map<string, number[]>();
  for (const [item, { tag }] of (items[0] ?? []).entries()) {
    if (tag === undefined) continue;
    if (!tagTimes.has(tag)) tagTimes.set(tag, []);
    tagTimes.get(tag)?.push(schedule.dueAtMs(schedule.slotOf(0, item)));
  }
  return { schedule, topics, items, tagTimes };
}
