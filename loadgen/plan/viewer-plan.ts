import type { Plan, PlannedGroup } from './plan.ts';
import { forEachSeat, forEachStay, leaveTimes, seatsOf } from './stays.ts';
import { TopicPicker } from './topic-picker.ts';

// Multiples of an irrational number spread evenly, and stay even on every nth seat, which is what a worker gets.
export const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;
/** The time that a leaving viewer is allowed beyond the scenario's own waits, for its account to be closed. */
const LEAVING_MS = 5000;

/** A viewer that is due to take the seat of one that leaves. */
export interface Successor {
  /** The seat's place in the arrays, which is that of its first viewer. */
  readonly seat: number;
  readonly number: number;
  readonly dueAtMs: number;
  /** Its stay is drawn from this time, which is earlier than `dueAtMs` if it had to wait for its account. */
  readonly plannedAtMs?: number;
}

/** The most viewers that a group's seats have at once, counting those that are still leaving. */
export function placesFor(
  { churn, writes = [] }: Pick<PlannedGroup, 'churn' | 'writes'>,
  seats: number,
  waits: { joinTimeoutMs: number; drainMs: number; maxSilenceMs: number | undefined },
): number {
  if (churn === undefined) return seats;
  const writeMs = 2 * Math.max(0, ...writes.map(({ timeout }) => timeout));
  const leaving =
    (seats * (waits.joinTimeoutMs + waits.drainMs + (waits.maxSilenceMs ?? 0) + writeMs + LEAVING_MS)) / churn;
  return Math.ceil(seats + leaving + 8 * Math.sqrt(leaving) + 8);
}

/**
 * One worker's viewers. A viewer is a place in each array. The first `seats` places hold each seat's first viewer, in
 * the order that they are due. With churn there are more places, and a viewer that has left gives its place to a later
 * one, so memory follows the size of the crowd and not the length of the run. The same seed gives each viewer the same
 * times and topics, however many workers share the crowd.
 */
export class ViewerPlan {
  readonly size: number;
  readonly seats: number;
  /** By group: how many viewers this worker brings in all. */
  readonly planned: number[];
  /** Each viewer's number, which is unique across the run. */
  readonly number: Float64Array;
  readonly group: Uint8Array;
  /** Which of the target's URLs it uses. It moves to another when a connection fails. */
  readonly endpoint: Uint16Array;
  readonly dueAtMs: Float64Array;
  /** Infinity for a viewer that stays to the end. */
  readonly leaveAtMs: Float64Array;
  /** The seat that it is in, and by seat the viewer that is in it now. */
  readonly seat: Uint32Array;
  readonly occupant: Uint32Array;
  /** A viewer's subscriptions are those from its entry here up to the next viewer's. */
  readonly firstSubscription: Uint32Array;
  /** The topic and the viewer of each subscription. */
  readonly topic: Uint32Array;
  readonly viewerOf: Uint32Array;
  readonly picker: TopicPicker;

  readonly #plan: Plan;
  readonly #worker: number;
  readonly #leaveTime: ReturnType<typeof leaveTimes>;
  /** The free places of each group. */
  readonly #free: number[][];

  /** Unless it `reusesPlaces`, every viewer of the run has a place of its own. */
  constructor(plan: Plan, worker: number, reusesPlaces: boolean = true) {
    this.#plan = plan;
    this.#worker = worker;
    this.#leaveTime = leaveTimes(plan);
    this.picker = new TopicPicker(plan.topics);
    const firsts: { seat: number; group: number; dueAtMs: number }[] = [];
    const seats = plan.groups.map(() => 0);
    this.planned = plan.groups.map(() => 0);
    forEachSeat(plan, worker, (seat, group, dueAtMs) => {
      firsts.push({ seat, group, dueAtMs });
      seats[group]!++;
    });
    forEachStay(plan, worker, (_seat, _number, group) => this.planned[group]!++);
    firsts.sort((a, b) => a.dueAtMs - b.dueAtMs);
    const waits = { ...plan, maxSilenceMs: plan.target.maxSilence };
    const spares = plan.groups.map(
      (group, index) =>
        Math.min(this.planned[index]!, reusesPlaces ? placesFor(group, seats[index]!, waits) : Infinity) -
        seats[index]!,
    );

    this.seats = firsts.length;
    this.size = spares.reduce((sum, count) => sum + count, this.seats);
    this.number = new Float64Array(this.size);
    this.group = new Uint8Array(this.size);
    this.endpoint = new Uint16Array(this.size);
    this.dueAtMs = new Float64Array(this.size);
    this.leaveAtMs = new Float64Array(this.size);
    this.seat = new Uint32Array(this.size);
    this.occupant = new Uint32Array(this.seats);
    this.firstSubscription = new Uint32Array(this.size + 1);
    for (const [viewer, { group }] of firsts.entries()) this.group[viewer] = group;
    let next = this.seats;
    this.#free = spares.map((count, group) => {
      this.group.fill(group, next, next + count);
      next += count;
      return Array.from({ length: count }, (_, index) => next - 1 - index);
    });
    for (let viewer = 0; viewer < this.size; viewer++)
      this.firstSubscription[viewer + 1] =
        this.firstSubscription[viewer]! + (plan.groups[this.group[viewer]!]!.topics ?? 1);
    this.topic = new Uint32Array(this.firstSubscription[this.size]!);
    this.viewerOf = new Uint32Array(this.topic.length);
    for (let viewer = 0; viewer < this.size; viewer++)
      this.viewerOf.fill(viewer, this.firstSubscription[viewer], this.firstSubscription[viewer + 1]);
    for (const [viewer, { seat, dueAtMs }] of firsts.entries())
      this.#fill(viewer, { seat: viewer, number: seat, dueAtMs });
  }

  subscriptionsOf(viewer: number): number[] {
    const subscriptions: number[] = [];
    for (let at = this.firstSubscription[viewer]!; at < this.firstSubscription[viewer + 1]!; at++)
      subscriptions.push(at);
    return subscriptions;
  }

  /** The viewer that is due when this one leaves, in a group with churn. */
  successorOf(viewer: number): Successor | undefined {
    if (this.#plan.groups[this.group[viewer]!]!.churn === undefined) return undefined;
    return {
      seat: this.seat[viewer]!,
      number: this.number[viewer]! + seatsOf(this.#plan),
      dueAtMs: Math.max(this.leaveAtMs[viewer]!, this.dueAtMs[viewer]!),
      plannedAtMs: this.leaveAtMs[viewer]!,
    };
  }

  /** Gives the successor a place, unless none is free. */
  place(successor: Successor): number | undefined {
    const viewer = this.#free[this.group[successor.seat]!]!.pop();
    if (viewer !== undefined) this.#fill(viewer, successor);
    return viewer;
  }

  /** The viewer has left, and nothing refers to its place any longer. */
  release(viewer: number): void {
    this.#free[this.group[viewer]!]!.push(viewer);
  }

  #fill(viewer: number, { seat, number, dueAtMs, plannedAtMs = dueAtMs }: Successor): void {
    const plan = this.#plan;
    const group = this.group[viewer]!;
    const seatNumber = number % seatsOf(plan);
    const spread = (seatNumber * GOLDEN_RATIO) % 1;
    this.number[viewer] = number;
    this.seat[viewer] = seat;
    this.occupant[seat] = viewer;
    this.endpoint[viewer] = Math.floor(
      (plan.crowded ? (this.#worker + spread) / plan.workers : spread) * plan.target.url.length,
    );
    this.dueAtMs[viewer] = dueAtMs;
    this.leaveAtMs[viewer] = this.#leaveTime(group, number, plannedAtMs);
    this.topic.set(this.picker.forSeat(seatNumber, plan.groups[group]!.topics ?? 1), this.firstSubscription[viewer]);
  }
}
