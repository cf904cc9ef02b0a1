import { deriveSeed, drawAt } from '../../contract/random.ts';
import { seatsOf } from '../../loadgen/plan/stays.ts';
import { GOLDEN_RATIO } from '../../loadgen/plan/viewer-plan.ts';
import { sumOf } from '../sum.ts';
import { eviction } from './connecting.ts';
import type { Pool } from './pool.ts';
import { carry, evictAfterMs, isWithin } from './poor-link.ts';
import { beginResync, fetchSnapshot, goLive, runSteps, type Steps, until } from './round-trips.ts';
import type { SimulationState } from './simulation-state.ts';
import type { ViewerBatch } from './viewer-batch.ts';
import type { Job } from './work-queue.ts';

/** Each group on each pool is sent an event in about so many slices. Fewer keep a run of many events quick. */
const SLICES = { most: 100, fewest: 10, inAll: 3e6 };

/** Sends each event to every viewer, one after another, as a gateway's one thread does. */
export class FanOut {
  /** How many events have reached the gateways. */
  arrived = 0;
  readonly #sim: SimulationState;
  readonly #slices: number;
  readonly #firstDraw: number;
  readonly #unevenShare: number;

  constructor(sim: SimulationState) {
    const { events, plan, layout, costs } = sim.model;
    this.#sim = sim;
    const affordable = SLICES.inAll / events.length / plan.groups.length / sim.pools.length;
    this.#slices = Math.max(SLICES.fewest, Math.min(SLICES.most, affordable));
    this.#firstDraw = drawAt(deriveSeed(plan.seed, 'pace'), 0);
    const audience = seatsOf(plan);
    const viewersInLine = layout.kind === 'shared' ? audience : audience / layout.gateways;
    // Delays come by chance, so they average out in a fan-out that is longer than those in which they were measured.
    this.#unevenShare = Math.min(1, Math.sqrt(costs.unevenness.viewers / viewersInLine));
  }

  publish(event: number): void {
    this.arrived = event + 1;
    for (const pool of this.#sim.pools) {
      if (pool.isUp) pool.queue.push({ viewers: 0, eachMs: 0, done: () => this.#begin(pool, event) });
    }
  }

  #begin(pool: Pool, event: number): void {
    const sim = this.#sim;
    const { gateway, generator, eventBytes, unevenness, crowding, firstEventMs } = sim.model.costs;
    // Consecutive events get an even spread of the measured speeds, so that a short run's p99 does not depend on luck.
    const draw = (this.#firstDraw + event * GOLDEN_RATIO) % 1;
    const factor = unevenness.factors[Math.floor(draw * unevenness.factors.length)] ?? 1;
    const dearer = sim.isCrowded ? crowding : 1;
    const pace = dearer * (1 + (factor - 1) * this.#unevenShare);
    const readMs = generator.deliveryMs * pace;
    pool.nextEvent = event + 1;
    const sends = this.#lineUp(pool, event).map((batch): Job => {
      const { epoch, isFresh } = batch;
      const eachMs = sim.sendMs((gateway.deliveryMs + (isFresh ? firstEventMs : 0)) * pace, eventBytes);
      batch.isFresh = false;
      return { viewers: batch.size, eachMs, done: () => batch.epoch === epoch && this.#send(batch, event, readMs) };
    });
    const viewers = sumOf(sends, (send) => send.viewers);
    pool.queue.pushNext([...sends, { viewers, eachMs: gateway.followUpMs * dearer, done: () => {} }]);
  }

  /** Gives the batches that are to get the event. Neighbours in the same state are merged, which bounds the work. */
  #lineUp(pool: Pool, event: number): ViewerBatch[] {
    const sim = this.#sim;
    const { plan, layout } = sim.model;
    const line: ViewerBatch[] = [];
    const open = new Map<number, ViewerBatch>();
    for (const batch of pool.members) {
      const hasLeft = event >= batch.owedUntil;
      if (hasLeft && batch.state === 'live') sim.remove(batch);
      if (hasLeft || !batch.isSubscribed || batch.next > event) continue;
      const { count, link } = sim.groupOf(batch);
      if (batch.state === 'live' && link === undefined) {
        const key = 2 * (batch.owedUntil * plan.groups.length + batch.group) + Number(batch.isFresh);
        const neighbour = open.get(key);
        if (
          neighbour &&
          neighbour.size + batch.size <= (count * pool.gateways.length) / layout.gateways / this.#slices
        ) {
          neighbour.size += batch.size;
          sim.remove(batch);
          continue;
        }
        open.set(key, batch);
      }
      line.push(batch);
    }
    return line;
  }

  #send(batch: ViewerBatch, event: number, readMs: number): void {
    const sim = this.#sim;
    const { link } = sim.groupOf(batch);
    if (!sim.poolOf(batch).members.has(batch)) return;
    const sentAtMs = sim.nowMs;
    const arrivesAtMs = link ? carry(sim, batch, link, sim.model.costs.eventBytes) : sentAtMs;
    if (link && !batch.isBeingEvicted && arrivesAtMs - sentAtMs > evictAfterMs(sim, batch))
      runSteps(sim, batch, eviction(sim, batch, sentAtMs + evictAfterMs(sim, batch)));
    // What is sent into a silence is never read, and comes back with the next snapshot.
    if (isWithin(link?.silent, sentAtMs) || batch.next !== event) return;
    batch.next = event + 1;
    const audience = sim.cohortViewersOf(batch);
    sim.atViewers('push', batch.size, readMs, (lagMs) =>
      sim.settle(audience, event, 'delivered', arrivesAtMs + lagMs, lagMs),
    );
    if (sim.model.events[event]!.isCorrection && batch.state === 'live')
      runSteps(sim, batch, this.#refetch(batch, event, arrivesAtMs));
  }

  *#refetch(batch: ViewerBatch, event: number, arrivesAtMs: number): Steps {
    const sim = this.#sim;
    beginResync(sim, batch);
    yield until(sim, arrivesAtMs);
    yield (resume) => sim.atViewers('push', batch.size, 0, resume);
    batch.resyncAtMs = sim.nowMs;
    sim.count(batch, 'resync:correction');
    yield* fetchSnapshot(sim, batch, event + 1, 'refetchMs');
    goLive(sim, batch);
  }
}
