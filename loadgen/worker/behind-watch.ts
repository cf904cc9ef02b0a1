import type { Behind } from './messages.ts';
import type { MeterParts } from './viewer-meter.ts';
import { PHASE } from './viewer-table.ts';

/** A viewer is behind once it lacks an event that was due this long ago. */
const BEHIND_MS = 1000;
const PASS_EVERY_MS = 1000;
/** A pass takes this long at most from each beat, so that it holds up no delivery. */
const SLICE_MS = 0.25;
const VIEWERS_BETWEEN_LOOKS_AT_CLOCK = 8;
/** A pass that has lasted this long is scaled up from the viewers that it has reached. */
const LONGEST_PASS_MS = 2000;
/** A prime, so that stepping by it reaches every viewer once, and soon reaches every part of the crowd. */
const STRIDE = 15_485_863;
const PRECISION = 1.02;

interface Pass {
  readonly beganAtMs: number;
  readonly groups: { viewers: number; worstMs: number }[];
  visited: number;
}

/**
 * Counts the viewers that are behind, for the progress line and the metrics. Delivery age cannot show them, since it is
 * known only once an event has arrived. It asks the ledger between deliveries, and no figure of the result rests on it.
 */
export class BehindWatch {
  /** As the last pass found. Undefined before the first, and in a run that learns of events only at its end. */
  byGroup: readonly Behind[] | undefined;
  readonly #parts: MeterParts;
  readonly #behindMs: number;
  #pass: Pass | undefined;
  #nextPassAtMs = 0;
  #viewer = 0;

  constructor(parts: MeterParts) {
    this.#parts = parts;
    this.#behindMs = BEHIND_MS + (parts.plan.load?.heldMs ?? 0);
    if (parts.plan.origin === 'log') this.#nextPassAtMs = Infinity;
  }

  beat(nowMs: number): void {
    if (nowMs < this.#nextPassAtMs) return;
    const { plan, viewerPlan, clock } = this.#parts;
    const { size } = viewerPlan;
    this.#pass ??= { beganAtMs: nowMs, groups: plan.groups.map(() => ({ viewers: 0, worstMs: 0 })), visited: 0 };
    const pass = this.#pass;
    const untilMs = clock.now() + SLICE_MS;
    while (pass.visited < size) {
      this.#viewer = (this.#viewer + STRIDE) % size;
      this.#visit(this.#viewer, pass, nowMs);
      if (++pass.visited % VIEWERS_BETWEEN_LOOKS_AT_CLOCK === 0 && clock.now() > untilMs) break;
    }
    if (pass.visited < size && nowMs - pass.beganAtMs < LONGEST_PASS_MS) return;
    const scale = size / Math.max(1, pass.visited);
    this.byGroup = pass.groups.map(({ viewers, worstMs }) => ({ viewers: Math.round(viewers * scale), worstMs }));
    this.#nextPassAtMs = pass.beganAtMs + PASS_EVERY_MS;
    this.#pass = undefined;
  }

  #visit(viewer: number, { groups }: Pass, nowMs: number): void {
    const { viewerPlan, table, ledger } = this.#parts;
    const phase = table.phase[viewer];
    // What waits to be accounted for is newer than any event that the ledger knows.
    if (phase === PHASE.notDue || phase === PHASE.gone || ledger.hasPending(viewer)) return;
    const group = groups[viewerPlan.group[viewer]!]!;
    let isBehind = false;
    for (let at = viewerPlan.firstSubscription[viewer]!; at < viewerPlan.firstSubscription[viewer + 1]!; at++) {
      // One that has the newest event is not behind, whatever it has lost.
      if (!this.#lacks(at, Infinity) || !this.#lacks(at, nowMs - this.#behindMs)) continue;
      isBehind = true;
      group.worstMs = this.#stalenessMs(at, nowMs, Math.max(group.worstMs, this.#behindMs));
    }
    if (isBehind) group.viewers++;
  }

  #lacks(subscription: number, dueByMs: number): boolean {
    return this.#parts.ledger.deliveryStatus(subscription, -Infinity, dueByMs) === 'behind';
  }

  /** How far the subscription is behind, or `leastMs` if that is more. For most, one question settles it. */
  #stalenessMs(subscription: number, nowMs: number, leastMs: number): number {
    let lowMs = leastMs;
    let highMs = lowMs * PRECISION;
    while (this.#lacks(subscription, nowMs - highMs)) [lowMs, highMs] = [highMs, 2 * highMs];
    while (highMs > lowMs * PRECISION) {
      const middleMs = (lowMs + highMs) / 2;
      if (this.#lacks(subscription, nowMs - middleMs)) lowMs = middleMs;
      else highMs = middleMs;
    }
    return Math.round(lowMs);
  }
}
