import { cuedItems, tagTimesOf } from '../../loadgen/plan/cues.ts';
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
  const cues = cuedItems(schedule, publish.cues);
  const topics = topicNames({ topics: scenario.topics, runId });
  const items: TrafficItem[][] = [];
  for (const [index, topic] of topics.entries()) {
    items.push(
      isServed(workload) ? [] : await workload.traffic({ seed, topic, count: schedule.itemsOf(index), cues, publish }),
    );
  }
  const tagTimes = tagTimesOf(
    schedule,
    (items[0] ?? []).map(({ tag }, item) => [item, tag]),
  );
  return { schedule, topics, items, tagTimes };
}
