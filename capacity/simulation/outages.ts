import type { FaultRecord } from '../../contract/result.ts';
import { LATE_MS } from '../../loadgen/ledger/accounts.ts';
import type { Disturbance, Totals } from '../../loadgen/tally/totals.ts';
import { STAY_RIGHT_MS } from '../../loadgen/worker/recovery-watch.ts';
import { cutOff } from './connecting.ts';
import type { FanOut } from './fan-out.ts';
import type { Outage } from './model.ts';
import { nameOf } from './pool.ts';
import type { SimulationState } from './simulation-state.ts';
import type { ViewerBatch } from './viewer-batch.ts';

/** One outage, from the kill until every viewer on a healthy link is up to date again. */
export class ModelledOutage {
  readonly record: FaultRecord;
  isOver = false;
  readonly #sim: SimulationState;
  readonly #disturbance: Disturbance;
  #rightSinceMs: number | undefined;
  #wasStale = true;

  constructor(sim: SimulationState, totals: Totals, fanOut: FanOut, { atMs, forMs, gateways }: Outage) {
    this.#sim = sim;
    this.#disturbance = { fromMs: atMs, untilMs: Infinity };
    this.record = {
      name: `kill ${nameOf(gateways)}`,
      kind: 'kill',
      plannedAt: atMs,
      beganAt: atMs,
      endedAt: atMs + forMs,
      error: null,
      viewersTouched: 0,
      failoverTime: null,
      recoveryTime: null,
      recovered: false,
      lost: null,
    };
    const pools = sim.pools.filter((pool) => gateways.includes(pool.gateways[0]!));
    sim.clock.at(atMs, () => {
      totals.add(sim.tally.take());
      totals.disturb(this.#disturbance);
      for (const pool of pools) {
        if (!pool.isUp) this.record.error = `could not be applied: ${pool.name} was down already`;
        pool.isUp = false;
        pool.queue.clear();
        for (const batch of [...pool.members]) {
          if (sim.groupOf(batch).link === undefined) this.record.viewersTouched! += batch.size;
          cutOff(sim, batch, 'connection ended');
        }
      }
    });
    sim.clock.at(atMs + forMs, () => {
      for (const pool of pools) {
        pool.isUp = true;
        pool.nextEvent = fanOut.arrived;
      }
    });
  }

  /** As in a real run, every viewer must stay up to date for a while before the fault is over. */
  watch(): void {
    const { nowMs, batches, isOver } = this.#sim;
    const endedAtMs = this.record.endedAt!;
    if (this.isOver || nowMs < this.record.beganAt!) return;
    let isStale = false;
    for (const batch of batches) isStale ||= !this.#isRight(batch, -Infinity);
    if (isStale || this.#wasStale) this.record.failoverTime = nowMs - this.record.beganAt!;
    this.#wasStale = isStale;
    if (nowMs < endedAtMs) return;
    let isRight = true;
    for (const batch of batches) isRight &&= this.#isRight(batch, endedAtMs);
    this.#rightSinceMs = isRight ? (this.#rightSinceMs ?? nowMs) : undefined;
    if (!isOver && nowMs - (this.#rightSinceMs ?? nowMs) < STAY_RIGHT_MS) return;
    this.isOver = true;
    this.#disturbance.untilMs = nowMs;
    this.record.recovered = isRight;
    this.record.recoveryTime = (this.#rightSinceMs ?? nowMs) - endedAtMs;
  }

  #isRight(batch: ViewerBatch, endedAtMs: number): boolean {
    const sim = this.#sim;
    if (sim.groupOf(batch).link !== undefined) return true;
    if (batch.state === 'joining') return batch.dueAtMs > endedAtMs;
    const awaited = batch.next < batch.owedUntil ? sim.model.events[batch.next] : undefined;
    return batch.state === 'live' && (awaited?.dueAtMs ?? Infinity) >= sim.nowMs - LATE_MS;
  }
}
