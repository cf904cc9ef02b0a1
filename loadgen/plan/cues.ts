import type { Cue } from '../../contract/scenario.ts';
import type { TagTimes } from './plan-groups.ts';
import type { Schedule } from './schedule.ts';

/** Gives each cue the item that is due nearest to its time, or the next one that no earlier cue has. */
export function cuedItems(schedule: Schedule, cues: readonly Cue[] = []): Map<number, string> {
  const events = new Map<number, string>();
  let item = -1;
  for (const { at, event } of cues.toSorted((a, b) => a.at - b.at)) {
    item = Math.max(item + 1, schedule.itemNear(at));
    events.set(item, event);
  }
  return events;
}

/** When the first topic's tagged items are due. `tags` are in the order of their items. */
export function tagTimesOf(schedule: Schedule, tags: Iterable<[item: number, tag: string | undefined]>): TagTimes {
  const times = new Map<string, number[]>();
  for (const [item, tag] of tags) {
    if (tag === undefined) continue;
    if (!times.has(tag)) times.set(tag, []);
    times.get(tag)?.push(schedule.dueAtMs(schedule.slotOf(0, item)));
  }
  return times;
}
