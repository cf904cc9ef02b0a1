/** Reads what was spent, and on what, off one trial's timeline. */

import type { Result, TimelinePoint } from '../../contract/result.ts';
import type { Trial } from '../capacity-schema.ts';
import { sumOf } from '../sum.ts';

export interface TrialRun {
  readonly trial: Pick<Trial, 'kind' | 'joinsPerSecond'>;
  readonly result: Result;
}

export type Side = 'target' | 'generator';

/** The name on the timeline of the user's own servers, taken together. */
export const OWN_TARGET = 'target';

const COMPONENTS: Record<Side, RegExp> = {
  target: new RegExp(`^(gateway-\\d+|${OWN_TARGET})$`),
  generator: /^generator$/,
};

/**
 * The result with these components added up as the target, and no others. Where one of them was not read in a step,
 * the rest would make the target look cheaper, so the step has no reading.
 */
export function withTargetOf(components: readonly string[], result: Result): Result {
  const points = result.timeline.points.map((point) => {
    const { generator } = point.resources;
    const uses = components.flatMap((name) => point.resources[name] ?? []);
    const sum = { cpu: sumOf(uses, ({ cpu }) => cpu), memoryBytes: sumOf(uses, ({ memoryBytes }) => memoryBytes) };
    const isWhole = uses.length === components.length;
    return { ...point, resources: { ...(generator && { generator }), ...(isWhole && { [OWN_TARGET]: sum }) } };
  });
  return { ...result, timeline: { ...result.timeline, points } };
}

/** The use of all of one side's processes together. It is undefined for a step in which they were not read. */
export function useOf({ resources }: TimelinePoint, side: Side): { cores: number; memoryBytes: number } | undefined {
  const uses = Object.entries(resources).filter(([name]) => COMPONENTS[side].test(name));
  if (uses.length === 0) return undefined;
  return { cores: sumOf(uses, ([, { cpu }]) => cpu), memoryBytes: sumOf(uses, ([, use]) => use.memoryBytes) };
}

/**
 * Splits a trial into the steps with nothing but deliveries, and the rest. CPU is read up to half a step early or
 * late, and one join costs many deliveries, so a step beside a busy one is not steady.
 */
export function phasesOf({ timeline, scenario }: Result): { steady: TimelinePoint[]; busy: TimelinePoint[] } {
  const { points, step } = timeline;
  const isCalm = (index: number): boolean => {
    const point = points[index];
    if (point === undefined) return false;
    const { joins, failedJoins, disconnects, snapshots, viewers } = point;
    return (
      joins + failedJoins + disconnects + snapshots.requests === 0 && viewers === (points[index - 1]?.viewers ?? 0)
    );
  };
  const isSteady = (index: number): boolean => [index - 1, index, index + 1].every(isCalm);
  const inRun = points.filter(({ at }) => at + step <= scenario.duration);
  return { steady: inRun.filter((_, index) => isSteady(index)), busy: inRun.filter((_, index) => !isSteady(index)) };
}

/** The CPU above idle, and the deliveries, of those of the steps in which the side was read. */
export function spentIn(
  { timeline }: Result,
  steps: readonly TimelinePoint[],
  side: Side,
  idleCores: number,
): { cpuUs: number; deliveries: number; joins: number } {
  const read = steps.filter((point) => useOf(point, side) !== undefined);
  return {
    cpuUs: sumOf(read, (point) => useOf(point, side)!.cores - idleCores) * timeline.step * 1000,
    deliveries: sumOf(read, ({ deliveries }) => deliveries),
    joins: sumOf(read, ({ joins }) => joins),
  };
}
