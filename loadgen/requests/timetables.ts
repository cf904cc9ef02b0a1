import type { RequestLoad, WriteLoad } from '../../contract/load-schema.ts';
import { deriveSeed, drawAt } from '../../contract/random.ts';
import type { Plan } from '../plan/plan.ts';
import type { Roster } from '../plan/roster.ts';
import { Schedule } from '../plan/schedule.ts';
import type { Timetable } from './pacer.ts';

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

/** Each viewer of the group writes once a period, at a point in it that its number and the seed decide. */
export function writeTimetable(
  load: WriteLoad,
  group: number,
  { plan, roster }: { plan: Pick<Plan, 'durationMs' | 'seed'>; roster: Roster },
  fire: (viewer: number, round: number, dueAtMs: number, lagMs: number) => void,
): Timetable {
  const seed = deriveSeed(plan.seed, `writes ${load.name}`);
  const writers = [...roster.group.keys()]
    .filter((viewer) => roster.group[viewer] === group)
    .map((viewer) => ({ viewer, phase: drawAt(seed, roster.number[viewer]!) }))
    .sort((a, b) => a.phase - b.phase);
  const roundOf = (slot: number): number => Math.floor(slot / writers.length);
  return {
    dueAtMs(slot) {
      const phase = writers[slot % writers.length]?.phase ?? Infinity;
      const dueAtMs = Math.round(load.at + (roundOf(slot) + phase) * load.every);
      return dueAtMs < (load.until ?? plan.durationMs) ? dueAtMs : Infinity;
    },
    fire: (slot, dueAtMs, lagMs) => fire(writers[slot % writers.length]!.viewer, roundOf(slot), dueAtMs, lagMs),
  };
}
