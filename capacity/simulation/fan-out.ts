import { deriveSeed, drawAt } from '../../contract/random.ts';
import { GOLDEN_RATIO } from '../../loadgen/plan/viewer-plan.ts';
import { eviction } from './connecting.ts';
import { beginResync, fetchSnapshot, goLive, type Journey, travel, until } from './journey.ts';
import type { Party } from './party.ts';
import type { Pool } from './pool.ts';
import { carry, isWithin, patienceMs } from './poor-link.ts';
import type { Job } from './station.ts';
import type { World } from './world.ts';

/** Each group on each pool is sent an event in about so many slices. Fewer keep a run of many events quick. */
const SLICES = { most: 100, fewest: 10, inAll: 3e6 };

/** Sends each event to every viewer, one after another, as a gateway's one thread does. */
export class FanOut {
  /** How many events have reached the gateways. */
  arrived = 0;
  readonly #world: World;
  readonly #slices: number;
  readonly #firstDraw: number;
  readonly #unevenShare: number;

  constructor(world: World) {
    const { events, plan, layout, costs } = world.model;
    this.#world = world;
    const affordable = SLICES.inAll / events.length / plan.groups.length / world.pools.length;
    this.#slices = Math.max(SLICES.fewest, Math.min(SLICES.most, affordable));
    this.#firstDraw = drawAt(deriveSeed(plan.seed, 'pace'), 0);
    const audience = plan.groups.reduce((sum, { count }) => sum + count, 0);
    const viewersInLine = layout.kind === 'shared' ? audience : audience / layout.gateways;
    // Hiccups come by chance, so they even out in a fan-out that is longer than those in which they were seen.
    this.#unevenShare = Math.min(1, Math.sqrt(costs.unevenness.viewers / viewersInLine));
  }

  publish(event: number): void {
    this.arrived = event + 1;
    for (const pool of this.#world.pools) {
      if (pool.isUp) pool.station.push({ viewers: 0, eachMs: 0, done: () => this.#begin(pool, event) });
    }
  }

  #begin(pool: Pool, event: number): void {
    const world = this.#world;
    const { gateway, generator, eventBytes, unevenness, crowding, firstEventMs } = world.model.costs;
    // Any few events in a row get an even spread of paces, so that a short run's p99 is a typical one and not luck.
    const draw = (this.#firstDraw + event * GOLDEN_RATIO) % 1;
    const factor = unevenness.factors[Math.floor(draw * unevenness.factors.length)] ?? 1;
    const dearer = world.isCrowded ? crowding : 1;
    const pace = dearer * (1 + (factor - 1) * this.#unevenShare);
    const readMs = generator.deliveryMs * pace;
    pool.nextEvent = event + 1;
    const sends = this.#lineUp(pool, event).map((party): Job => {
      const { epoch, isFresh } = party;
      const eachMs = world.sendMs((gateway.deliveryMs + (isFresh ? firstEventMs : 0)) * pace, eventBytes);
      party.isFresh = false;
      return { viewers: party.size, eachMs, done: () => party.epoch === epoch && this.#send(party, event, readMs) };
    });
    const viewers = sends.reduce((sum, send) => sum + send.viewers, 0);
    pool.station.carryOn([...sends, { viewers, eachMs: gateway.followUpMs * dearer, done: () => {} }]);
  }

  /** Those who are to get the event. Neighbours with nothing to tell them apart become one, which bounds the work. */
  #lineUp(pool: Pool, event: number): Party[] {
    const world = this.#world;
    const { plan, layout } = world.model;
    const line: Party[] = [];
    const open = new Map<number, Party>();
    for (const party of pool.members) {
      const hasLeft = event >= party.owedUntil;
      if (hasLeft && party.state === 'live') world.remove(party);
      if (hasLeft || !party.isSubscribed || party.next > event) continue;
      const { count, link } = world.groupOf(party);
      if (party.state === 'live' && link === undefined) {
        const key = 2 * (party.owedUntil * plan.groups.length + party.group) + Number(party.isFresh);
        const neighbour = open.get(key);
        if (
          neighbour &&
          neighbour.size + party.size <= (count * pool.gateways.length) / layout.gateways / this.#slices
        ) {
          neighbour.size += party.size;
          world.remove(party);
          continue;
        }
        open.set(key, party);
      }
      line.push(party);
    }
    return line;
  }

  #send(party: Party, event: number, readMs: number): void {
    const world = this.#world;
    const { link } = world.groupOf(party);
    if (!party.pool!.members.has(party)) return;
    const sentAtMs = world.nowMs;
    const arrivesAtMs = link ? carry(world, party, link, world.model.costs.eventBytes) : sentAtMs;
    if (link && !party.isBeingEvicted && arrivesAtMs - sentAtMs > patienceMs(world, party))
      travel(world, party, eviction(world, party, sentAtMs + patienceMs(world, party)));
    // What is sent into a silence is never read, and comes back with the next snapshot.
    if (isWithin(link?.silent, sentAtMs) || party.next !== event) return;
    party.next = event + 1;
    const audience = world.audienceOf(party);
    world.atViewers('push', party.size, readMs, (lagMs) =>
      world.settle(audience, event, 'delivered', arrivesAtMs + lagMs, lagMs),
    );
    if (world.model.events[event]!.isCorrection && party.state === 'live')
      travel(world, party, this.#refetch(party, event, arrivesAtMs));
  }

  *#refetch(party: Party, event: number, arrivesAtMs: number): Journey {
    const world = this.#world;
    beginResync(world, party);
    yield until(world, arrivesAtMs);
    yield (resume) => world.atViewers('push', party.size, 0, resume);
    party.resyncAtMs = world.nowMs;
    world.count(party, 'resync:correction');
    yield* fetchSnapshot(world, party, event + 1, 'refetchMs');
    goLive(world, party);
  }
}
