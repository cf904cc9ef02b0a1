import { deriveSeed, drawAt } from '../../contract/random.ts';
import { firstIndex } from '../../loadgen/binary-search.ts';
import type { PlannedGroup } from '../../loadgen/plan/plan.ts';
import { forEachStay, seatsOf } from '../../loadgen/plan/stays.ts';
import { sumOf } from '../sum.ts';
import type { Model } from './model.ts';

/** Viewers of one group to whom the same things happen at the same times. Events are counted from 0. */
export interface ViewerBatch {
  size: number;
  readonly group: number;
  readonly dueAtMs: number;
  readonly leaveAtMs: number;
  /** The first event that is due after it leaves. */
  readonly owedUntil: number;
  /** A random number in [0, 1), which sets its phase in cycles such as pings and a flapping link. */
  readonly draw: number;
  state: 'joining' | 'live' | 'resyncing';
  /** The index of the pool that it is on, or last tried to connect to. */
  pool: number;
  isSubscribed: boolean;
  /** Whether its connection has yet to be sent an event. */
  isFresh: boolean;
  /** This goes up when a connection ends, which cancels the steps that were under way on it. */
  epoch: number;
  failures: number;
  /** The next event that it has not been sent. It is NaN before the first subscription, while no event is owed. */
  next: number;
  /** The events that were published while it was disconnected. A range does not include its end. */
  missed: readonly (readonly [from: number, until: number])[];
  resyncAtMs: number;
  /** How much of the join or resync under way was spent waiting for the generator. */
  lagMs: number;
  linkFreeAtMs: number;
  isBeingEvicted: boolean;
}

/** A worker starts the viewers that are due at this interval, so finer batches would add nothing. */
const ARRIVAL_GRAIN_MS = 2;
/** A batch has at most this many viewers for each gateway, so that no batch keeps a gateway busy for long. */
export const BATCH_PER_GATEWAY = 16;
const FEWEST_BATCHES = 200;
const MOST_BATCHES = 120_000;

/** Batches on a poor link each have a state of their own and are never merged, so there are few of them. */
function batchCountOf(group: PlannedGroup, { plan, layout }: Model): number {
  if (group.link) return Math.min(group.count, FEWEST_BATCHES);
  const stays = group.churn ? 1 + plan.durationMs / group.churn : 1;
  const byTime = (group.wavesAtMs.length * group.over) / ARRIVAL_GRAIN_MS;
  const bySize = group.count / layout.gateways / BATCH_PER_GATEWAY;
  const wanted = Math.min(Math.max(byTime, bySize), MOST_BATCHES / plan.groups.length / stays);
  return Math.min(group.count, Math.max(FEWEST_BATCHES, Math.ceil(wanted)));
}

/** Plans arrivals as a real run would for a smaller crowd, in which each viewer stands for one batch of its group. */
export function batchesOf(model: Model): ViewerBatch[] {
  const { plan, events } = model;
  const seats = plan.groups.map((group) => ({ ...group, count: batchCountOf(group, model) }));
  const firstSeats = seats.map((_, group) => seatsOf({ groups: seats.slice(0, group) }));
  const drawSeed = deriveSeed(plan.seed, 'phases');
  const batches: ViewerBatch[] = [];
  forEachStay({ ...plan, groups: seats, workers: 1 }, 0, (seat, number, group, dueAtMs, leaveAtMs) => {
    const before = (member: number): number => Math.floor((member * plan.groups[group]!.count) / seats[group]!.count);
    const member = seat - firstSeats[group]!;
    batches.push({
      size: before(member + 1) - before(member),
      group,
      dueAtMs,
      leaveAtMs,
      owedUntil: firstIndex(events.length, (event) => events[event]!.dueAtMs >= leaveAtMs),
      draw: drawAt(drawSeed, number),
      state: 'joining',
      pool: 0,
      isSubscribed: false,
      isFresh: true,
      epoch: 0,
      failures: 0,
      next: NaN,
      missed: [],
      resyncAtMs: NaN,
      lagMs: 0,
      linkFreeAtMs: 0,
      isBeingEvicted: false,
    });
  });
  return batches;
}

/** Splits `size` into whole parts in proportion to the weights. `offset`, in [0, 1), says which get the remainder. */
export function shareOut(size: number, weights: readonly number[], offset: number): number[] {
  const total = sumOf(weights, Number);
  let soFar = 0;
  let given = 0;
  return weights.map((weight) => {
    soFar += weight;
    const share = Math.min(size, Math.floor((size * soFar) / total + offset)) - given;
    given += share;
    return share;
  });
}
