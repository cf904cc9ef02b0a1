import { UsageError } from '../../contract/errors.ts';
import { formatMs } from '../../contract/format.ts';
import type { Scenario } from '../../contract/scenario.ts';
import { ARRIVAL_SHAPES } from './arrivals.ts';
import type { PlannedGroup } from './plan.ts';

/** When the events with each tag are due. */
export type TagTimes = ReadonlyMap<string, readonly number[]>;

/** Gives each group its waves: one, or with `after` one for each such event that leaves time for it. */
export function planGroups(
  { viewers, duration }: Pick<Scenario, 'viewers' | 'duration'>,
  tags: TagTimes,
): PlannedGroup[] {
  return viewers.map(({ at, after, ...group }) => {
    if (after === undefined) return { ...group, wavesAtMs: [at] };
    const wavesAtMs = (tags.get(after) ?? [])
      .map((dueAtMs) => dueAtMs + at)
      .filter((atMs) => atMs + group.over <= duration);
    if (wavesAtMs.length > 0) return { ...group, wavesAtMs };
    throw new UsageError(
      `The group "${group.name}" comes after a ${after}, but the traffic has none by ${formatMs(duration - at - group.over)}. Add one to publish.cues, or run for longer.`,
    );
  });
}

/** Joins a second. Infinity for a group that comes all at once. */
export function joinRateOf({ count, over, shape, wavesAtMs }: PlannedGroup): { mean: number; peak: number } {
  const mean = count / wavesAtMs.length / (over / 1000);
  return { mean, peak: mean * ARRIVAL_SHAPES[shape].peak };
}
