import { beginResync, dial, fetchSnapshot, goLive, type Journey, subscribe, travel, until } from './journey.ts';
import { PARTY_PER_GATEWAY, type Party, shareOut } from './party.ts';
import type { Pool } from './pool.ts';
import { nextHangUp } from './poor-link.ts';
import type { World } from './world.ts';

/** A party that is cut off comes back in pieces, each with a jitter of its own. */
const PIECES = { fewest: 8, most: 64 };

/** Puts parties of these sizes in the place of one that is on no gateway. */
function split(world: World, party: Party, sizes: readonly number[]): (Party | undefined)[] {
  if (sizes.includes(party.size)) return sizes.map((size) => (size > 0 ? party : undefined));
  world.remove(party);
  return sizes.map((size) => {
    if (size === 0) return undefined;
    const piece = { ...party, size };
    world.parties.add(piece);
    return piece;
  });
}

function* connection(world: World, party: Party, pool: Pool): Journey {
  yield* dial(world, party);
  if (!pool.isUp) {
    cutOff(world, party, 'ECONNREFUSED');
    return;
  }
  const { link } = world.groupOf(party);
  const hangUp = link && nextHangUp(world, party, link);
  if (hangUp && hangUp.atMs < Infinity) travel(world, party, hangingUp(world, party, hangUp));
  yield* subscribe(world, party, pool);
  if (world.model.hasSnapshots) yield* fetchSnapshot(world, party, party.next, 'snapshotMs');
  goLive(world, party);
}

/** Spreads a party over the gateways. After a failure it leaves out the one that it was on, as a real viewer does. */
export function connect(world: World, party: Party, route: 'any' | 'other' | 'same'): void {
  const { pools } = world;
  const isChoosy = route === 'other' && world.model.layout.gateways > 1;
  const weights = pools.map((pool) => {
    const isLast = Number(pool === party.pool);
    return route === 'same' ? isLast : pool.gateways.length - (isChoosy ? isLast : 0);
  });
  for (const [index, piece] of split(world, party, shareOut(party.size, weights, world.random())).entries()) {
    if (piece === undefined) continue;
    piece.pool = pools[index]!;
    if (route === 'any') world.count(piece, 'offered');
    travel(world, piece, connection(world, piece, piece.pool));
  }
}

function* comingBack(world: World, party: Party, atMs: number, route: 'other' | 'same'): Journey {
  yield until(world, atMs);
  connect(world, party, route);
}

function comeBack(world: World, party: Party, awayMs: number, route: 'other' | 'same'): void {
  const { reconnect, link } = world.groupOf(party);
  if (party.isSubscribed && party.state !== 'joining') world.count(party, 'resync:reconnect');
  beginResync(world, party);
  const wanted = Math.ceil(party.size / world.model.layout.gateways / PARTY_PER_GATEWAY);
  const pieces = party.isSubscribed && !link ? Math.min(PIECES.most, Math.max(PIECES.fewest, wanted)) : 1;
  party.epoch++;
  party.pool?.members.delete(party);
  party.isSubscribed = false;
  party.isBeingEvicted = false;
  party.linkFreeAtMs = 0;
  if (reconnect === false) return;
  const longestMs = Math.min(reconnect.max, reconnect.base * 2 ** party.failures++);
  const sizes = shareOut(party.size, new Array<number>(pieces).fill(1), world.random());
  for (const [index, piece] of split(world, party, sizes).entries()) {
    const backoffMs = longestMs * (1 - (reconnect.jitter * (index + world.random())) / pieces);
    if (piece) travel(world, piece, comingBack(world, piece, world.nowMs + awayMs + backoffMs, route));
  }
}

/** The gateway ended the connection, or would not take it. */
export function cutOff(world: World, party: Party, cause: string): void {
  if (party.isSubscribed) world.count(party, 'disconnects');
  world.count(party, `cause:${party.isSubscribed ? 'disconnects' : 'connectFailures'}:${cause}`);
  comeBack(world, party, 0, 'other');
}

function* hangingUp(world: World, party: Party, { atMs, awayMs }: { atMs: number; awayMs: number }): Journey {
  yield until(world, atMs);
  comeBack(world, party, awayMs, 'same');
}

/** The viewer learns of it only once it has read all that was sent before. */
export function* eviction(world: World, party: Party, atMs: number): Journey {
  party.isBeingEvicted = true;
  yield until(world, atMs);
  world.count(party, 'slowDrops');
  party.pool!.members.delete(party);
  // A link that was silent hangs up at that same moment, and never reads the close.
  yield until(world, party.linkFreeAtMs + 0.001);
  cutOff(world, party, 'evicted');
}
