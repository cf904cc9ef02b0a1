import { deriveSeed, drawAt } from '../../contract/random.ts';
import { seatTimetable } from '../requests/timetables.ts';
import type { Crowd } from './crowd.ts';
import type { Settlement } from './settlement.ts';
import type { MeterParts } from './viewer-meter.ts';
import { PHASE } from './viewer-table.ts';

export interface SwitchParts extends MeterParts {
  readonly crowd: Crowd;
  readonly settlement: Settlement;
  /** A viewer keeps its topics for as long as this holds. */
  isBusy(viewer: number): boolean;
}

interface Switch {
  readonly subscription: number;
  readonly round: number;
  readonly dueAtMs: number;
  /** When the new topic was asked for, and on which connection. Undefined while the old topic drains. */
  asked: { readonly atMs: number; readonly epoch: number } | undefined;
}

/** Swaps viewers' topics on schedule. A viewer drains the old topic, unsubscribes, and then asks for the new one. */
export class TopicSwitches {
  readonly #parts: SwitchParts;
  /** By viewer. Each makes one switch at a time. */
  readonly #switches = new Map<number, Switch>();
  readonly #seed: number;

  constructor(parts: SwitchParts) {
    this.#parts = parts;
    this.#seed = deriveSeed(parts.plan.seed, 'switches');
  }

  /** Whether no viewer is waiting for a new topic. */
  get isIdle(): boolean {
    return [...this.#switches.values()].every(({ asked }) => asked === undefined);
  }

  isWaiting(viewer: number): boolean {
    return this.#switches.get(viewer)?.asked !== undefined;
  }

  start(): void {
    const { plan, clock } = this.#parts;
    for (const [group, { switchEvery }] of plan.groups.entries()) {
      if (switchEvery === undefined) continue;
      const timing = { name: 'switches', at: 0, every: switchEvery };
      void clock.run(
        seatTimetable(timing, group, this.#parts, (viewer, round, dueAtMs) => this.#begin(viewer, round, dueAtMs)),
      );
    }
  }

  beat(nowMs: number): void {
    const { plan, viewerPlan, table } = this.#parts;
    for (const [viewer, change] of this.#switches) {
      // A viewer that is on its way out, or whose run is over, has no use for another topic.
      const isOver = change.asked === undefined && nowMs >= Math.min(viewerPlan.leaveAtMs[viewer]!, plan.durationMs);
      if (isOver || table.phase[viewer] === PHASE.gone) this.#switches.delete(viewer);
      else if (change.asked === undefined) this.#swapIfDrained(viewer, change, nowMs);
      else if (table.epoch[viewer] !== change.asked.epoch) this.#switches.delete(viewer);
      else if (nowMs - change.asked.atMs > plan.joinTimeoutMs) this.#end(viewer, nowMs, 0, true);
    }
  }

  shown(subscription: number): void {
    const { viewerPlan, clock } = this.#parts;
    const viewer = viewerPlan.viewerOf[subscription]!;
    const change = this.#switches.get(viewer);
    if (change?.subscription === subscription && change.asked !== undefined)
      this.#end(viewer, clock.atMs, clock.lagMs, false);
  }

  #begin(viewer: number, round: number, dueAtMs: number): void {
    const { viewerPlan, table, ledger } = this.#parts;
    if (!table.isIn(viewer) || table.phase[viewer] === PHASE.gone || this.#switches.has(viewer)) return;
    const subscriptions = viewerPlan.subscriptionsOf(viewer);
    const subscription = subscriptions[(viewerPlan.number[viewer]! + round) % subscriptions.length]!;
    ledger.endBy(subscription, dueAtMs);
    this.#switches.set(viewer, { subscription, round, dueAtMs, asked: undefined });
  }

  #swapIfDrained(viewer: number, change: Switch, nowMs: number): void {
    const { plan, viewerPlan, table, ledger, crowd, settlement, recorder, clock } = this.#parts;
    const { subscription, round, dueAtMs } = change;
    const phase = table.phase[viewer];
    if (phase === PHASE.connecting || phase === PHASE.open || !ledger.canSettle(subscription, nowMs)) return;
    const isDrained =
      table.isLive[viewer] === 1 && ledger.deliveryStatus(subscription) === 'current' && !this.#parts.isBusy(viewer);
    if (!isDrained && nowMs <= dueAtMs + plan.drainMs) return;

    const held = new Set(viewerPlan.subscriptionsOf(viewer).map((at) => viewerPlan.topic[at]!));
    const topic = viewerPlan.picker.another(drawAt(this.#seed + round, viewerPlan.number[viewer]!), held);
    settlement.close(subscription, nowMs);
    ledger.hold(subscription, topic, viewerPlan.leaveAtMs[viewer]!);
    recorder.count(viewer, 'switches', nowMs, 1);
    // A viewer that is away gets its new topic as part of coming back, which is timed as a resync.
    if (phase === PHASE.subscribed) change.asked = { atMs: nowMs, epoch: table.epoch[viewer]! };
    else this.#switches.delete(viewer);
    clock.stamp(0);
    crowd.swap(subscription, topic);
  }

  /** A failed switch has a time too, so that percentiles are never of survivors alone. */
  #end(viewer: number, atMs: number, lagMs: number, hasFailed: boolean): void {
    const { plan, viewerPlan, recorder } = this.#parts;
    const askedAtMs = this.#switches.get(viewer)!.asked!.atMs;
    this.#switches.delete(viewer);
    recorder.sample(viewer, 'switchTime', askedAtMs, atMs - askedAtMs, lagMs);
    if (hasFailed && plan.groups[viewerPlan.group[viewer]!]!.link === undefined)
      recorder.count(viewer, 'failedSwitches', askedAtMs, 1);
  }
}
