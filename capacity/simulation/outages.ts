import type { FaultRecord } from '../../contract/result.ts';
import { LATE_MS } from '../../loadgen/ledger/accounts.ts';
import type { Disturbance, Totals } from '../../loadgen/tally/totals.ts';
import { STAY_RIGHT_MS } from '../../loadgen/worker/recovery-watch.ts';
import { cutOff } from './connecting.ts';
import type { FanOut } from './fan-out.ts';
import type { Outage } from './model.ts';
import type { Party } from './party.ts';
import { nameOf } from './pool.ts';
import type { World } from './world.ts';

/** One outage, from the kill until everyone on a healthy link is right again. */
export class ModelledOutage {
  readonly record: FaultRecord;
  isOver = false;
  readonly #world: World;
  readonly #disturbance: Disturbance;
  #rightSinceMs: number | undefined;

  constructor(world: World, totals: Totals, fanOut: FanOut, { atMs, forMs, gateways }: Outage) {
    this.#world = world;
    this.#disturbance = { fromMs: atMs, untilMs: Infinity };
    this.record = {
      name: `kill ${nameOf(gateways)}`,
      kind: 'kill',
      plannedAt: atMs,
      beganAt: atMs,
      endedAt: atMs + forMs,
      error: null,
      viewersTouched: 0,
      recoveryTime: null,
      recovered: false,
      lost: null,
    };
    const pools = world.pools.filter((pool) => gateways.includes(pool.gateways[0]!));
    world.clock.at(atMs, () => {
      totals.add(world.tally.take());
      totals.disturb(this.#disturbance);
      for (const pool of pools) {
        if (!pool.isUp) this.record.error = `could not be applied: ${pool.name} was down already`;
        pool.isUp = false;
        pool.station.clear();
        for (const party of [...pool.members]) {
          if (world.groupOf(party).link === undefined) this.record.viewersTouched! += party.size;
          cutOff(world, party, 'connection ended');
        }
      }
    });
    world.clock.at(atMs + forMs, () => {
      for (const pool of pools) {
        pool.isUp = true;
        pool.nextEvent = fanOut.arrived;
      }
    });
  }

  /** As in a real run, everyone must stay right for a while before the fault is over. */
  watch(): void {
    const { nowMs, parties, isOver } = this.#world;
    const endedAtMs = this.record.endedAt!;
    if (this.isOver || nowMs < endedAtMs) return;
    let isRight = true;
    for (const party of parties) isRight &&= this.#isRight(party, endedAtMs);
    this.#rightSinceMs = isRight ? (this.#rightSinceMs ?? nowMs) : undefined;
    if (!isOver && nowMs - (this.#rightSinceMs ?? nowMs) < STAY_RIGHT_MS) return;
    this.isOver = true;
    this.#disturbance.untilMs = nowMs;
    this.record.recovered = isRight;
    this.record.recoveryTime = (this.#rightSinceMs ?? nowMs) - endedAtMs;
  }

  #isRight(party: Party, endedAtMs: number): boolean {
    const world = this.#world;
    if (world.groupOf(party).link !== undefined) return true;
    if (party.state === 'joining') return party.dueAtMs > endedAtMs;
    const awaited = party.next < party.owedUntil ? world.model.events[party.next] : undefined;
    return party.state === 'live' && (awaited?.dueAtMs ?? Infinity) >= world.nowMs - LATE_MS;
  }
}
