/** The round trips that make a join or a resync. Each step waits its turn at a gateway or at the generator. */

import type { Party } from './party.ts';
import type { Pool } from './pool.ts';
import { carry } from './poor-link.ts';
import type { World } from './world.ts';

type Hop = (resume: () => void) => void;
export type Journey = Generator<Hop, void, void>;

/** Only the cost of a whole connection is measured. Most of it is taken to be in opening the socket. */
const OPENING_SHARE = 0.6;

/** A failed join has a join time too, so that percentiles are never of survivors alone. */
export function failJoin(world: World, party: Party): void {
  world.count(party, 'failedJoins', party.dueAtMs);
  world.time(party, 'joinTime', party.dueAtMs, world.model.plan.joinTimeoutMs);
  world.settleMissed(party, 'lost');
  world.remove(party);
}

/** Takes a party through the steps, unless its connection ends or its join runs out of time on the way. */
export function travel(world: World, party: Party, journey: Journey): void {
  const { epoch } = party;
  const resume = (): void => {
    if (party.epoch !== epoch || world.isOver) return;
    if (party.state === 'joining' && world.nowMs - party.dueAtMs > world.model.plan.joinTimeoutMs)
      failJoin(world, party);
    else journey.next().value?.(resume);
  };
  resume();
}

export const until =
  (world: World, atMs: number): Hop =>
  (resume) =>
    atMs > world.nowMs ? world.clock.at(atMs, resume) : resume();

function atViewer(world: World, party: Party, how: 'push' | 'admit', eachMs: number): Hop {
  return (resume) =>
    world.atViewers(how, party.size, eachMs, (lagMs) => {
      party.lagMs += lagMs;
      resume();
    });
}

function atGateway(party: Party, how: 'push' | 'admit', eachMs: number): Hop {
  return (done) => party.pool!.station[how]({ viewers: party.size, eachMs, done });
}

function* reply(world: World, party: Party, readMs: number): Journey {
  const { link } = world.groupOf(party);
  if (link !== undefined) yield until(world, carry(world, party, link, 0));
  yield atViewer(world, party, 'push', readMs);
}

export function* dial(world: World, party: Party): Journey {
  const { generator, joinDelayMs } = world.model.costs;
  yield until(world, world.nowMs + joinDelayMs);
  yield atViewer(world, party, 'admit', generator.connectMs * OPENING_SHARE);
}

/** The upgrade, and then the subscription. From then on it is sent each event. */
export function* subscribe(world: World, party: Party, pool: Pool): Journey {
  const { gateway, generator } = world.model.costs;
  const readMs = (generator.connectMs * (1 - OPENING_SHARE)) / 2;
  pool.members.add(party);
  yield atGateway(party, 'admit', gateway.connectMs * OPENING_SHARE);
  yield* reply(world, party, readMs);
  yield atGateway(party, 'push', gateway.connectMs * (1 - OPENING_SHARE));
  if (pool.nextEvent > party.next) party.missed = [...party.missed, [party.next, pool.nextEvent]];
  party.next = Math.max(party.next || 0, pool.nextEvent);
  party.isSubscribed = true;
  party.isFresh = true;
  yield* reply(world, party, readMs);
}

/** A whole audience that fetches at once comes over few connections, and so waits at the door. */
export function* fetchSnapshot(world: World, party: Party, atLeast: number, cost: 'snapshotMs' | 'refetchMs'): Journey {
  const { costs, rules } = world.model;
  const serveMs = world.sendMs(costs.gateway[cost], costs.snapshotBytes);
  // Asking is taken to cost the generator as much as reading the answer.
  const halfMs = costs.generator[cost] / 2;
  yield atViewer(world, party, 'push', halfMs);
  yield atGateway(party, cost === 'refetchMs' ? 'admit' : 'push', serveMs);
  if (rules === undefined) world.count(party, 'snapshot:unmarked');
  else {
    // A refill crosses the broker to the engine and back, which an event's way in is the nearest measure of.
    const times = { refillMs: costs.deliveryDelayMs, lifeMs: rules.cacheLifeMs };
    const { misses, readyAtMs } = party.pool!.askCache(party.size, atLeast, world.nowMs, times);
    world.count(party, 'snapshot:miss', world.nowMs, misses);
    world.count(party, 'snapshot:hit', world.nowMs, party.size - misses);
    yield until(world, readyAtMs);
  }
  yield* reply(world, party, halfMs);
}

/** The party has the right picture. */
export function goLive(world: World, party: Party): void {
  world.settleMissed(party, world.model.hasSnapshots ? 'recovered' : 'lost');
  if (party.state === 'joining') {
    world.count(party, 'joined', party.dueAtMs);
    world.time(party, 'joinTime', party.dueAtMs);
  } else world.time(party, 'resyncTime', party.resyncAtMs);
  party.state = 'live';
  party.failures = 0;
}

export function beginResync(world: World, party: Party, atMs: number = world.nowMs): void {
  if (party.state !== 'live') return;
  party.state = 'resyncing';
  party.resyncAtMs = atMs;
  party.lagMs = 0;
}
