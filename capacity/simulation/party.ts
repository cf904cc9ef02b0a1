import { deriveSeed, drawAt } from '../../contract/random.ts';
import { firstIndex } from '../../loadgen/binary-search.ts';
import type { PlannedGroup } from '../../loadgen/plan/plan.ts';
import { forEachStay } from '../../loadgen/plan/stays.ts';
import type { Model } from './model.ts';
import type { Pool } from './pool.ts';

/** Viewers of one group to whom the same things happen at the same times. Events are counted from 0. */
export interface Party {
  size: number;
  readonly group: number;
  readonly dueAtMs: number;
  readonly leaveAtMs: number;
  /** The first event that is due after it leaves. */
  readonly owedUntil: number;
  /** In [0, 1). Its phase in whatever goes in cycles. */
  readonly draw: number;
  state: 'joining' | 'live' | 'resyncing';
  /** Where it is, or last tried to be. */
  pool: Pool | undefined;
  isSubscribed: boolean;
  /** Whether its connection has yet to be sent an event. */
  isFresh: boolean;
  /** Goes up when a connection ends, which calls off all that was under way on it. */
  epoch: number;
  failures: number;
  /** The next event that it has not been sent. NaN until it is first subscribed, and so owed any. */
  next: number;
  /** Events that passed while it was away, each range without its end. */
  missed: readonly (readonly [from: number, until: number])[];
  resyncAtMs: number;
  /** The generator's share of the join or resync under way. */
  lagMs: number;
  linkFreeAtMs: number;
  isBeingEvicted: boolean;
}

/** A worker lets viewers in this often. */
const ARRIVAL_GRAIN_MS = 2;
/** For each gateway, so that no party holds one up for long. */
export const PARTY_PER_GATEWAY = 16;
const FEWEST_PARTIES = 200;
const MOST_PARTIES = 120_000;

/** Parties on a poor link each have a state of their own and are never merged, so there are few of them. */
function partiesFor(group: PlannedGroup, { plan, layout }: Model): number {
  if (group.link) return Math.min(group.count, FEWEST_PARTIES);
  const stays = group.churn ? 1 + plan.durationMs / group.churn : 1;
  const byTime = (group.wavesAtMs.length * group.over) / ARRIVAL_GRAIN_MS;
  const bySize = group.count / layout.gateways / PARTY_PER_GATEWAY;
  const wanted = Math.min(Math.max(byTime, bySize), MOST_PARTIES / plan.groups.length / stays);
  return Math.min(group.count, Math.max(FEWEST_PARTIES, Math.ceil(wanted)));
}

/** The real run's arrivals for a smaller crowd, in which each seat stands for its share of the group. */
export function partiesOf(model: Model): Party[] {
  const { plan, events } = model;
  const seats = plan.groups.map((group) => ({ ...group, count: partiesFor(group, model) }));
  const firstSeats = seats.map((_, group) => seats.slice(0, group).reduce((sum, { count }) => sum + count, 0));
  const drawSeed = deriveSeed(plan.seed, 'phases');
  const parties: Party[] = [];
  forEachStay({ ...plan, groups: seats, workers: 1 }, 0, (seat, number, group, dueAtMs, leaveAtMs) => {
    const before = (member: number): number => Math.floor((member * plan.groups[group]!.count) / seats[group]!.count);
    const member = seat - firstSeats[group]!;
    parties.push({
      size: before(member + 1) - before(member),
      group,
      dueAtMs,
      leaveAtMs,
      owedUntil: firstIndex(events.length, (event) => events[event]!.dueAtMs >= leaveAtMs),
      draw: drawAt(drawSeed, number),
      state: 'joining',
      pool: undefined,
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
  return parties;
}

/** Whole sizes in proportion to the weights, that add up exactly. `offset`, in [0, 1), says who gets the odd ones. */
export function shareOut(size: number, weights: readonly number[], offset: number): number[] {
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  let soFar = 0;
  let given = 0;
  return weights.map((weight) => {
    soFar += weight;
    const share = Math.min(size, Math.floor((size * soFar) / total + offset)) - given;
    given += share;
    return share;
  });
}
