import { messageOf } from '../../contract/errors.ts';
import { Heap } from '../heap.ts';
import type { Successor } from '../plan/viewer-plan.ts';
import { runTimetable, type Timetable } from '../scheduler.ts';
import { AccountHandovers } from '../steps/account-handovers.ts';
import type { Crowd, CrowdParts } from './crowd.ts';
import type { Settlement } from './settlement.ts';
import type { ViewerTexts } from './viewer-code.ts';
import { JOIN, PHASE } from './viewer-table.ts';

/** Waking for each join would cost more than the join. The wait is counted as lag. */
const JOIN_GRAIN_MS = 2;
/** Sockets are read after this many, so that a burst of joins does not hold up the viewers that have joined. */
const JOINS_PER_TURN = 128;
/** A leaver's account stays open this long, so that another worker can tell of an event that it alone saw. */
const CLOSE_AFTER_MS = 2500;

export interface SchedulerParts extends CrowdParts, Pick<ViewerTexts, 'makeToken'> {
  readonly crowd: Crowd;
  readonly settlement: Settlement;
  /** Whether the place of a viewer that has left goes to a later one. */
  readonly reusesPlaces: boolean;
  arrived(viewer: number): void;
  /** A viewer stays for as long as this holds. */
  isBusy(viewer: number): boolean;
  /** Nothing may refer to the viewer's place any longer. */
  forget(viewer: number): void;
}

/** Brings viewers in and sends them away on schedule, however the target answers. */
export class ViewerScheduler {
  readonly #parts: SchedulerParts;
  readonly #leavers: Heap<number>;
  /** The replacements for viewers that have left, which are due but have no place in the tables yet. */
  readonly #successors: Successor[] = [];
  readonly #handovers: AccountHandovers | undefined;
  /** Viewers that are due to leave, and when they must have. */
  readonly #draining = new Map<number, number>();
  /** Viewers that have left, and whose places are wanted. */
  readonly #closing = new Set<number>();
  /** When to look again for a place for the first of them. */
  #placeAtMs = 0;
  #nextSeat = 0;
  #nextToDrain = 0;
  #nextKeepAlive = 0;
  #keptAliveAtMs = 0;

  constructor(parts: SchedulerParts) {
    const { leaveAtMs } = parts.viewerPlan;
    this.#parts = parts;
    this.#handovers = AccountHandovers.for(parts.plan, parts.viewerPlan);
    this.#leavers = new Heap((a, b) => leaveAtMs[a]! < leaveAtMs[b]!);
  }

  /** Whether every join has been made, and has succeeded or failed. */
  get joinsAreOver(): boolean {
    const { viewerPlan, meter } = this.#parts;
    const isAnyToCome =
      this.#nextSeat < viewerPlan.seats || this.#leavers.first !== undefined || this.#successors.length > 0;
    return !isAnyToCome && !this.#handovers?.isBusy && meter.pendingJoins.size === 0;
  }

  start(): void {
    const { clock } = this.#parts;
    const timetable: Timetable = {
      dueAtMs: () => this.#nextDueAtMs(),
      fire: () => this.#takeTurn(clock.now()),
    };
    void runTimetable(timetable, clock, { turnsAtOnce: JOINS_PER_TURN, grainMs: JOIN_GRAIN_MS });
  }

  beat(nowMs: number): void {
    this.#parts.crowd.joins.beat(nowMs);
    this.#failLateJoins(nowMs);
    this.#dismissDrained(nowMs);
    this.#freePlaces(nowMs);
    this.#keepAlive(nowMs);
    this.#parts.crowd.connections.beat(nowMs);
  }

  /** Whether every viewer has all that it is owed. Ask only once nothing more will be published. */
  isEveryoneDrained(nowMs: number): boolean {
    const { viewerPlan, table } = this.#parts;
    // A viewer that is behind is likely to be so next time too, so the search begins with it.
    for (let checked = 0; checked < viewerPlan.size; checked++) {
      const viewer = this.#nextToDrain;
      const isPresent = table.phase[viewer] !== PHASE.gone && table.phase[viewer] !== PHASE.notDue;
      if (isPresent && !this.#isDrained(viewer, nowMs)) return false;
      this.#nextToDrain = (viewer + 1) % viewerPlan.size;
    }
    return true;
  }

  #nextDueAtMs(): number {
    const { viewerPlan } = this.#parts;
    const leaver = this.#leavers.first;
    return Math.min(
      this.#nextSeat < viewerPlan.seats ? viewerPlan.dueAtMs[this.#nextSeat]! : Infinity,
      leaver === undefined ? Infinity : viewerPlan.leaveAtMs[leaver]!,
      this.#successors.length > 0 || this.#handovers?.isBusy ? this.#placeAtMs : Infinity,
    );
  }

  /** Brings one viewer in or starts one on its way out. */
  #takeTurn(nowMs: number): void {
    const { plan, viewerPlan } = this.#parts;
    const leaver = this.#leavers.first;
    const placed = this.#successors[0] && viewerPlan.place(this.#successors[0]);
    if (placed !== undefined) {
      this.#successors.shift();
      this.#arrive(placed, nowMs, this.#parts.makeToken);
    } else if (leaver !== undefined && viewerPlan.leaveAtMs[leaver]! <= nowMs) {
      this.#leavers.take();
      if (!this.#draining.has(leaver)) this.#draining.set(leaver, viewerPlan.leaveAtMs[leaver]! + plan.drainMs);
      const successor = viewerPlan.successorOf(leaver);
      if (successor === undefined) return;
      if (!this.#handovers?.holds(leaver, successor)) this.#successors.push(successor);
      if (this.#parts.reusesPlaces) this.#closing.add(leaver);
    } else if (this.#nextSeat < viewerPlan.seats && viewerPlan.dueAtMs[this.#nextSeat]! <= nowMs) {
      this.#arrive(this.#nextSeat++, nowMs, undefined);
    } else this.#placeAtMs = nowMs + JOIN_GRAIN_MS;
  }

  #arrive(viewer: number, nowMs: number, makeToken: SchedulerParts['makeToken']): void {
    const { viewerPlan, table, meter, crowd, clock, recorder } = this.#parts;
    meter.due(viewer, nowMs);
    if (viewerPlan.leaveAtMs[viewer] !== Infinity) this.#leavers.add(viewer);
    this.#parts.arrived(viewer);
    if (makeToken === undefined) {
      crowd.begin(viewer);
      return;
    }
    table.phase[viewer] = PHASE.away;
    const epoch = table.epoch[viewer];
    makeToken(viewer).then(
      () => {
        if (table.epoch[viewer] !== epoch) return;
        // The time that the scenario's own code takes is the generator's.
        meter.waited(viewer, clock.now() - nowMs);
        clock.late(nowMs, clock.now() - viewerPlan.dueAtMs[viewer]!);
        crowd.begin(viewer);
      },
      (error: unknown) => {
        if (table.epoch[viewer] !== epoch) return;
        recorder.count(
          viewer,
          `cause:viewerSetupFailed:${messageOf(error).replace(/viewer [\d,]+/, 'a viewer')}`,
          nowMs,
          1,
        );
        meter.abandon(viewer);
        crowd.dismiss(viewer, clock.now());
      },
    );
  }

  #isDrained(viewer: number, nowMs: number): boolean {
    const { viewerPlan, table, ledger } = this.#parts;
    if (table.isLive[viewer] === 0 && table.join[viewer] === JOIN.joined) return false;
    return viewerPlan
      .subscriptionsOf(viewer)
      .every((at) => ledger.canSettle(at, nowMs) && ledger.deliveryStatus(at) === 'current');
  }

  #dismissDrained(nowMs: number): void {
    const { table, crowd } = this.#parts;
    for (const [viewer, deadlineMs] of this.#draining) {
      if (nowMs > deadlineMs) this.#handOver(viewer, nowMs);
      if (table.phase[viewer] !== PHASE.gone) {
        if (table.join[viewer] === JOIN.pending || !(nowMs > deadlineMs || this.#isDrained(viewer, nowMs))) continue;
        if (this.#parts.isBusy(viewer)) continue;
        crowd.dismiss(viewer, nowMs);
      }
      this.#draining.delete(viewer);
      this.#handOver(viewer, nowMs);
    }
  }

  #handOver(leaver: number, nowMs: number): void {
    const successor = this.#handovers?.release(leaver, nowMs);
    if (successor !== undefined) this.#successors.push(successor);
  }

  #freePlaces(nowMs: number): void {
    const { viewerPlan, table, ledger, settlement, crowd } = this.#parts;
    for (const viewer of this.#closing) {
      if (nowMs < table.goneAtMs[viewer]! + CLOSE_AFTER_MS || this.#draining.has(viewer) || this.#parts.isBusy(viewer))
        continue;
      if (ledger.hasPending(viewer)) continue;
      if (!viewerPlan.subscriptionsOf(viewer).every((subscription) => ledger.canSettle(subscription, nowMs))) continue;
      settlement.closeViewer(viewer, nowMs);
      crowd.connections.protocol.forget?.(viewer);
      this.#parts.forget(viewer);
      table.clearViewer(viewer);
      viewerPlan.release(viewer);
      this.#closing.delete(viewer);
    }
  }

  #failLateJoins(nowMs: number): void {
    const { plan, viewerPlan, table, meter, ledger, crowd } = this.#parts;
    for (const viewer of meter.pendingJoins) {
      if (nowMs - viewerPlan.dueAtMs[viewer]! <= plan.joinTimeoutMs) return;
      if (crowd.joins.wasLiveBy(viewer, viewerPlan.dueAtMs[viewer]! + plan.joinTimeoutMs)) continue;
      const phase = table.phase[viewer];
      if (phase === PHASE.connecting || phase === PHASE.open) meter.failed(viewer, 'connectFailures', 'timed out');
      meter.endJoin(viewer, JOIN.failed, nowMs);
      meter.owesNothingAfter(viewer, nowMs);
      // One that was ever subscribed is owed events, and like any that leaves it drains first.
      if (!ledger.wasSubscribed(viewer)) crowd.dismiss(viewer, nowMs);
      else if (!this.#draining.has(viewer)) this.#draining.set(viewer, nowMs + plan.drainMs);
    }
  }

  /** Goes round the crowd once in each period, so that pings are spread evenly. */
  #keepAlive(nowMs: number): void {
    const { viewerPlan, table, crowd } = this.#parts;
    const { keepAlive } = crowd.connections.protocol;
    const { size } = viewerPlan;
    if (keepAlive === undefined || nowMs <= this.#keptAliveAtMs) return;
    const end = this.#nextKeepAlive + size * Math.min(1, (nowMs - this.#keptAliveAtMs) / keepAlive.everyMs);
    for (let turn = Math.ceil(this.#nextKeepAlive); turn < end; turn++) {
      const phase = table.phase[turn % size];
      if (phase === PHASE.open || phase === PHASE.subscribed) keepAlive.send(turn % size);
    }
    this.#nextKeepAlive = end % size;
    this.#keptAliveAtMs = nowMs;
  }
}
