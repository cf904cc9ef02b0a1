/** The round trips that make a join or a resync. Each step waits its turn at a gateway or at the generator. */

import { carry } from './poor-link.ts';
import type { SimulationState } from './simulation-state.ts';
import type { ViewerBatch } from './viewer-batch.ts';

type Step = (resume: () => void) => void;
export type Steps = Generator<Step, void, void>;

/** Only the cost of a whole connection is measured. Most of it is taken to be in opening the socket. */
const OPENING_SHARE = 0.6;

/** A failed join has a join time too, so that percentiles are never of survivors alone. */
export function failJoin(sim: SimulationState, batch: ViewerBatch): void {
  sim.count(batch, 'failedJoins', batch.dueAtMs);
  sim.time(batch, 'joinTime', batch.dueAtMs, sim.model.plan.joinTimeoutMs);
  sim.settleMissed(batch, 'lost');
  sim.remove(batch);
}

/** Takes a batch through the steps, unless its connection ends or its join runs out of time on the way. */
export function runSteps(sim: SimulationState, batch: ViewerBatch, steps: Steps): void {
  const { epoch } = batch;
  const resume = (): void => {
    if (batch.epoch !== epoch || sim.isOver) return;
    if (batch.state === 'joining' && sim.nowMs - batch.dueAtMs > sim.model.plan.joinTimeoutMs) failJoin(sim, batch);
    else steps.next().value?.(resume);
  };
  resume();
}

export const until =
  (sim: SimulationState, atMs: number): Step =>
  (resume) =>
    atMs > sim.nowMs ? sim.clock.at(atMs, resume) : resume();

function atViewer(sim: SimulationState, batch: ViewerBatch, how: 'push' | 'admit', eachMs: number): Step {
  return (resume) =>
    sim.atViewers(how, batch.size, eachMs, (lagMs) => {
      batch.lagMs += lagMs;
      resume();
    });
}

function atGateway(sim: SimulationState, batch: ViewerBatch, how: 'push' | 'admit', eachMs: number): Step {
  return (done) => sim.poolOf(batch).queue[how]({ viewers: batch.size, eachMs, done });
}

function* reply(sim: SimulationState, batch: ViewerBatch, readMs: number): Steps {
  const { link } = sim.groupOf(batch);
  if (link !== undefined) yield until(sim, carry(sim, batch, link, 0));
  yield atViewer(sim, batch, 'push', readMs);
}

export function* dial(sim: SimulationState, batch: ViewerBatch): Steps {
  const { generator, joinDelayMs } = sim.model.costs;
  yield until(sim, sim.nowMs + joinDelayMs);
  yield atViewer(sim, batch, 'admit', generator.connectMs * OPENING_SHARE);
}

/** Makes the upgrade and then the subscription. From then on the batch is sent each event. */
export function* subscribe(sim: SimulationState, batch: ViewerBatch): Steps {
  const pool = sim.poolOf(batch);
  const { gateway, generator } = sim.model.costs;
  const readMs = (generator.connectMs * (1 - OPENING_SHARE)) / 2;
  pool.members.add(batch);
  yield atGateway(sim, batch, 'admit', gateway.connectMs * OPENING_SHARE);
  yield* reply(sim, batch, readMs);
  yield atGateway(sim, batch, 'push', gateway.connectMs * (1 - OPENING_SHARE));
  if (pool.nextEvent > batch.next) batch.missed = [...batch.missed, [batch.next, pool.nextEvent]];
  batch.next = Math.max(batch.next || 0, pool.nextEvent);
  batch.isSubscribed = true;
  batch.isFresh = true;
  yield* reply(sim, batch, readMs);
}

/** A refetch queues as a new connection does, since a whole audience that fetches at once shares few connections. */
export function* fetchSnapshot(
  sim: SimulationState,
  batch: ViewerBatch,
  atLeast: number,
  cost: 'snapshotMs' | 'refetchMs',
): Steps {
  const { costs, rules } = sim.model;
  const serveMs = sim.sendMs(costs.gateway[cost], costs.snapshotBytes);
  // Asking is taken to cost the generator as much as reading the answer.
  const halfMs = costs.generator[cost] / 2;
  yield atViewer(sim, batch, 'push', halfMs);
  yield atGateway(sim, batch, cost === 'refetchMs' ? 'admit' : 'push', serveMs);
  if (rules === undefined) sim.count(batch, 'snapshot:unmarked');
  else {
    // A refill goes through the broker to the origin and back. An idle delivery's age is the nearest measure of that.
    const times = { refillMs: costs.deliveryDelayMs, lifeMs: rules.cacheLifeMs };
    const { misses, readyAtMs } = sim.poolOf(batch).askCache(batch.size, atLeast, sim.nowMs, times);
    sim.count(batch, 'snapshot:miss', sim.nowMs, misses);
    sim.count(batch, 'snapshot:hit', sim.nowMs, batch.size - misses);
    yield until(sim, readyAtMs);
  }
  yield* reply(sim, batch, halfMs);
}

/** Records that the batch is up to date, which completes its join or resync. */
export function goLive(sim: SimulationState, batch: ViewerBatch): void {
  sim.settleMissed(batch, sim.model.hasSnapshots ? 'recovered' : 'lost');
  if (batch.state === 'joining') {
    sim.count(batch, 'joined', batch.dueAtMs);
    sim.time(batch, 'joinTime', batch.dueAtMs);
  } else sim.time(batch, 'resyncTime', batch.resyncAtMs);
  batch.state = 'live';
  batch.failures = 0;
}

export function beginResync(sim: SimulationState, batch: ViewerBatch, atMs: number = sim.nowMs): void {
  if (batch.state !== 'live') return;
  batch.state = 'resyncing';
  batch.resyncAtMs = atMs;
  batch.lagMs = 0;
}
