import type { RequestLoad } from '../../contract/load-schema.ts';
import { deriveSeed, drawAt } from '../../contract/random.ts';
import type { Plan } from '../plan/plan.ts';
import { Schedule } from '../plan/schedule.ts';
import type { ViewerPlan } from '../plan/viewer-plan.ts';
import type { Timetable } from '../scheduler.ts';

/** Workers take the slots of one even schedule in turn. */
export function requestTimetable(
  load: RequestLoad,
  plan: Pick<Plan, 'durationMs' | 'workers'>,
  worker: number,
  fire: (index: number, dueAtMs: number, lagMs: number) => void,
): Timetable {
  const schedule = new Schedule(load, 1, plan.durationMs);
  const indexOf = (slot: number): number => slot * plan.workers + worker;
  return {
    dueAtMs: (slot) => (indexOf(slot) < schedule.count ? schedule.dueAtMs(indexOf(slot)) : Infinity),
    fire: (slot, dueAtMs, lagMs) => fire(indexOf(slot), dueAtMs, lagMs),
  };
}

/** Whoever is in each of the group's seats has a turn once a period, at a point in it that the seat and the seed decide. */
export function seatTimetable(
  timing: { name: string; at: number; until?: number | undefined; every: number },
  group: number,
  { plan, viewerPlan }: { plan: Pick<Plan, 'durationMs' | 'seed'>; viewerPlan: ViewerPlan },
  fire: (viewer: number, round: number, dueAtMs: number, lagMs: number) => void,
): Timetable {
  const seed = deriveSeed(plan.seed, timing.name);
  const seats = [...viewerPlan.occupant.keys()]
    .filter((seat) => viewerPlan.group[seat] === group)
    .map((seat) => ({ seat, phase: drawAt(seed, viewerPlan.number[seat]!) }))
    .sort((a, b) => a.phase - b.phase);
  const roundOf = (slot: number): number => Math.floor(slot / seats.length);
  return {
    dueAtMs(slot) {
      const phase = seats[slot % seats.length]?.phase ?? Infinity;
      const dueAtMs = Math.round(timing.at + (roundOf(slot) + phase) * timing.every);
      return dueAtMs < (timing.until ?? plan.durationMs) ? dueAtMs : Infinity;
    },
    fire(slot, dueAtMs, lagMs) {
      const { seat } = seats[slot % seats.length]!;
      const viewer = viewerPlan.occupant[seat]!;
      if (viewerPlan.seat[viewer] === seat && dueAtMs < viewerPlan.leaveAtMs[viewer]!)
        fire(viewer, roundOf(slot), dueAtMs, lagMs);
    },
  };
}
