/**
 * Works out when each viewer comes and goes. A seat is one of a group's `count` positions, and a stay is one viewer's
 * time in it. Without churn a seat has one stay, and with churn a new viewer takes it whenever one leaves.
 */

import { deriveSeed, drawAt } from '../../contract/random.ts';
import { ARRIVAL_SHAPES } from './arrivals.ts';
import type { Plan } from './plan.ts';

type StayPlan = Pick<Plan, 'groups' | 'seed' | 'durationMs' | 'workers' | 'crowded'>;

export function seatsOf({ groups }: { readonly groups: readonly { readonly count: number }[] }): number {
  return groups.reduce((sum, group) => sum + group.count, 0);
}

/** Gives when a viewer leaves, or Infinity if it stays to the end. */
export function leaveTimes(plan: StayPlan): (group: number, number: number, dueAtMs: number) => number {
  const seed = deriveSeed(plan.seed, 'stays');
  return (group, number, dueAtMs) => {
    const { churn, stay = Infinity } = plan.groups[group]!;
    const stayMs = churn ? -churn * Math.log(1 - drawAt(seed, number)) : stay;
    return dueAtMs + stayMs < plan.durationMs ? dueAtMs + stayMs : Infinity;
  };
}

/** Calls `visit` for each of a worker's seats, with when its first viewer is due. That viewer's number is the seat's. */
export function forEachSeat(
  plan: StayPlan,
  worker: number,
  visit: (seat: number, group: number, dueAtMs: number) => void,
): void {
  const arrivalSeed = deriveSeed(plan.seed, 'arrivals');
  let firstSeat = 0;
  for (const [index, group] of plan.groups.entries()) {
    const waves = group.wavesAtMs.length;
    const firstOwn = (((worker - firstSeat) % plan.workers) + plan.workers) % plan.workers;
    const blockStart = (of: number): number => Math.ceil((of * group.count) / plan.workers);
    const [first, end, stride] = plan.crowded
      ? [blockStart(worker), blockStart(worker + 1), 1]
      : [firstOwn, group.count, plan.workers];
    for (let member = first; member < end; member += stride) {
      const seat = firstSeat + member;
      const place = (member * waves) / group.count;
      const share = ARRIVAL_SHAPES[group.shape].at(place % 1, drawAt(arrivalSeed, seat));
      visit(seat, index, group.wavesAtMs[Math.floor(place)]! + share * group.over);
    }
    firstSeat += group.count;
  }
}

/** Calls `visit` for each stay in each of a worker's seats. */
export function forEachStay(
  plan: StayPlan,
  worker: number,
  visit: (seat: number, number: number, group: number, dueAtMs: number, leaveAtMs: number) => void,
): void {
  const seats = seatsOf(plan);
  const leaveTime = leaveTimes(plan);
  forEachSeat(plan, worker, (seat, group, firstDueAtMs) => {
    for (let number = seat, dueAtMs = firstDueAtMs; dueAtMs !== Infinity; number += seats) {
      const leaveAtMs = leaveTime(group, number, dueAtMs);
      visit(seat, number, group, dueAtMs, leaveAtMs);
      dueAtMs = plan.groups[group]!.churn ? leaveAtMs : Infinity;
    }
  });
}
