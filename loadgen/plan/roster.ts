import { deriveSeed, drawAt } from '../../contract/random.ts';
import type { Topics } from '../../contract/scenario.ts';
import { firstIndex } from '../binary-search.ts';
import { ARRIVAL_SHAPES } from './arrivals.ts';
import type { Plan } from './plan.ts';

/** One worker's viewers, in the order that they are due. A viewer is an index into each array. */
export interface Roster {
  readonly size: number;
  /** Unique across the run. */
  readonly number: Float64Array;
  readonly group: Uint8Array;
  readonly topic: Uint32Array;
  /** Which of the target's URLs it uses. It moves to another when a connection fails. */
  readonly endpoint: Uint16Array;
  readonly dueAtMs: Float64Array;
  /** Infinity for a viewer that stays to the end. */
  readonly leaveAtMs: Float64Array;
}

// Multiples of an irrational number spread evenly, and stay even on every nth seat, which is what a worker gets.
export const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

function topicPicker({ count, spread, exponent }: Topics): (seat: number) => number {
  if (spread === 'even') return (seat) => seat % count;
  const cumulative = new Float64Array(count);
  let total = 0;
  for (let topic = 0; topic < count; topic++) {
    total += (topic + 1) ** -exponent;
    cumulative[topic] = total;
  }
  return (seat) => {
    const weight = ((seat * Math.SQRT2) % 1) * total;
    return firstIndex(count - 1, (topic) => cumulative[topic]! > weight);
  };
}

/** Calls `visit` for each stay in each of a worker's seats. A seat has one stay, or with churn one after another. */
export function forEachStay(
  plan: Pick<Plan, 'groups' | 'seed' | 'durationMs' | 'workers' | 'crowded'>,
  worker: number,
  visit: (seat: number, number: number, group: number, dueAtMs: number, leaveAtMs: number) => void,
): void {
  const seats = plan.groups.reduce((sum, group) => sum + group.count, 0);
  const arrivalSeed = deriveSeed(plan.seed, 'arrivals');
  const staySeed = deriveSeed(plan.seed, 'stays');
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
      let dueAtMs = group.wavesAtMs[Math.floor(place)]! + share * group.over;
      for (let number = seat; ; number += seats) {
        const stayMs = group.churn ? -group.churn * Math.log(1 - drawAt(staySeed, number)) : (group.stay ?? Infinity);
        const leaveAtMs = dueAtMs + stayMs < plan.durationMs ? dueAtMs + stayMs : Infinity;
        visit(seat, number, index, dueAtMs, leaveAtMs);
        if (!group.churn || leaveAtMs === Infinity) break;
        dueAtMs = leaveAtMs;
      }
    }
    firstSeat += group.count;
  }
}

/** The same seed gives each viewer the same times and topic, however many workers share the crowd. */
export function rosterOf(plan: Plan, worker: number): Roster {
  const dues: number[] = [];
  forEachStay(plan, worker, (_seat, _number, _group, dueAtMs) => dues.push(dueAtMs));
  const size = dues.length;
  const places = new Uint32Array(size);
  for (const [place, stay] of Uint32Array.from(dues.keys())
    .sort((a, b) => dues[a]! - dues[b]!)
    .entries()) {
    places[stay] = place;
  }
  const roster: Roster = {
    size,
    number: new Float64Array(size),
    group: new Uint8Array(size),
    topic: new Uint32Array(size),
    endpoint: new Uint16Array(size),
    dueAtMs: new Float64Array(size),
    leaveAtMs: new Float64Array(size),
  };
  const topicOf = topicPicker(plan.topics);
  let stay = 0;
  forEachStay(plan, worker, (seat, number, group, dueAtMs, leaveAtMs) => {
    const viewer = places[stay++]!;
    roster.number[viewer] = number;
    roster.group[viewer] = group;
    roster.topic[viewer] = topicOf(seat);
    const spread = (seat * GOLDEN_RATIO) % 1;
    roster.endpoint[viewer] = Math.floor(
      (plan.crowded ? (worker + spread) / plan.workers : spread) * plan.target.url.length,
    );
    roster.dueAtMs[viewer] = dueAtMs;
    roster.leaveAtMs[viewer] = leaveAtMs;
  });
  return roster;
}
