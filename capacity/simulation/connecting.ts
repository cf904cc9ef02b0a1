import { DEFAULT_BACKOFF } from '../../contract/backoff.ts';
import { nextHangUp } from './poor-link.ts';
import { beginResync, dial, fetchSnapshot, goLive, runSteps, type Steps, subscribe, until } from './round-trips.ts';
import type { SimulationState } from './simulation-state.ts';
import { BATCH_PER_GATEWAY, shareOut, type ViewerBatch } from './viewer-batch.ts';

/** A batch that is cut off comes back in pieces, each with a jitter of its own. */
const PIECES = { fewest: 8, most: 64 };

/** Replaces a batch that is on no gateway with batches of these sizes. A size of 0 gives none. */
function split(sim: SimulationState, batch: ViewerBatch, sizes: readonly number[]): (ViewerBatch | undefined)[] {
  if (sizes.includes(batch.size)) return sizes.map((size) => (size > 0 ? batch : undefined));
  sim.remove(batch);
  return sizes.map((size) => {
    if (size === 0) return undefined;
    const piece = { ...batch, size };
    sim.batches.add(piece);
    return piece;
  });
}

/** Does one thing at a later time, unless the batch's connection has ended by then. */
function runAt(sim: SimulationState, batch: ViewerBatch, atMs: number, act: () => void): void {
  function* steps(): Steps {
    yield until(sim, atMs);
    act();
  }
  runSteps(sim, batch, steps());
}

function* connection(sim: SimulationState, batch: ViewerBatch): Steps {
  yield* dial(sim, batch);
  if (!sim.poolOf(batch).isUp) {
    cutOff(sim, batch, 'ECONNREFUSED');
    return;
  }
  const { link } = sim.groupOf(batch);
  const hangUp = link && nextHangUp(sim, batch, link);
  if (hangUp && hangUp.atMs < Infinity)
    runAt(sim, batch, hangUp.atMs, () => scheduleReconnect(sim, batch, hangUp.awayMs, 'same'));
  yield* subscribe(sim, batch);
  if (sim.model.hasSnapshots) yield* fetchSnapshot(sim, batch, batch.next, 'snapshotMs');
  goLive(sim, batch);
}

/** Spreads a batch over the gateways. After a failure it leaves out the one that it was on, as a real viewer does. */
export function connect(sim: SimulationState, batch: ViewerBatch, route: 'any' | 'other' | 'same'): void {
  const { pools } = sim;
  const avoidsLast = route === 'other' && sim.model.layout.gateways > 1;
  const weights = pools.map((pool) => {
    const isLast = Number(pool.index === batch.pool);
    return route === 'same' ? isLast : pool.gateways.length - (avoidsLast ? isLast : 0);
  });
  for (const [index, piece] of split(sim, batch, shareOut(batch.size, weights, sim.random())).entries()) {
    if (piece === undefined) continue;
    piece.pool = index;
    if (route === 'any') sim.count(piece, 'offered');
    runSteps(sim, piece, connection(sim, piece));
  }
}

function scheduleReconnect(sim: SimulationState, batch: ViewerBatch, awayMs: number, route: 'other' | 'same'): void {
  const { reconnect = DEFAULT_BACKOFF, link } = sim.groupOf(batch);
  if (batch.isSubscribed && batch.state !== 'joining') sim.count(batch, 'resync:reconnect');
  beginResync(sim, batch);
  const wanted = Math.ceil(batch.size / sim.model.layout.gateways / BATCH_PER_GATEWAY);
  const pieces = batch.isSubscribed && !link ? Math.min(PIECES.most, Math.max(PIECES.fewest, wanted)) : 1;
  batch.epoch++;
  sim.poolOf(batch).members.delete(batch);
  batch.isSubscribed = false;
  batch.isBeingEvicted = false;
  batch.linkFreeAtMs = 0;
  if (reconnect === false) return;
  const longestMs = Math.min(reconnect.max, reconnect.base * 2 ** batch.failures++);
  const sizes = shareOut(batch.size, new Array<number>(pieces).fill(1), sim.random());
  for (const [index, piece] of split(sim, batch, sizes).entries()) {
    const backoffMs = longestMs * (1 - (reconnect.jitter * (index + sim.random())) / pieces);
    if (piece) runAt(sim, piece, sim.nowMs + awayMs + backoffMs, () => connect(sim, piece, route));
  }
}

/** Handles a connection that the gateway ended or refused. */
export function cutOff(sim: SimulationState, batch: ViewerBatch, cause: string): void {
  if (batch.isSubscribed) sim.count(batch, 'disconnects');
  sim.count(batch, `cause:${batch.isSubscribed ? 'disconnects' : 'connectFailures'}:${cause}`);
  scheduleReconnect(sim, batch, 0, 'other');
}

/** Evicts the batch at `atMs`. Its viewers learn of that only once they have read all that was sent before. */
export function* eviction(sim: SimulationState, batch: ViewerBatch, atMs: number): Steps {
  batch.isBeingEvicted = true;
  yield until(sim, atMs);
  sim.count(batch, 'slowDrops');
  sim.poolOf(batch).members.delete(batch);
  // A link that was silent hangs up at that same moment, and never reads the close.
  yield until(sim, batch.linkFreeAtMs + 0.001);
  cutOff(sim, batch, 'evicted');
}
