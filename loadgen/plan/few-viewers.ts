import type { Plan } from './plan.ts';

/** The same target, with only `count` viewers: of the first group, in one worker, there from start to end. */
export function withFewViewers(plan: Plan, count: number): Plan {
  const { name, shape, reconnect } = plan.groups[0]!;
  return { ...plan, workers: 1, groups: [{ name, shape, reconnect, count, over: 0, wavesAtMs: [0] }] };
}
