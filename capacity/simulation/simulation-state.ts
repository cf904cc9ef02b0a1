import { type Random, seededRandom } from '../../contract/random.ts';
import { cohortOf, type PlannedGroup } from '../../loadgen/plan/plan.ts';
import { ageSeries, type Counter, type Outcome, type Series, Tally } from '../../loadgen/tally/tally.ts';
import { sumOf } from '../sum.ts';
import type { Model } from './model.ts';
import { type Pool, poolsOf } from './pool.ts';
import { withPacketHeaders } from './unit-costs.ts';
import type { ViewerBatch } from './viewer-batch.ts';
import { VirtualClock } from './virtual-clock.ts';
import { WorkQueue } from './work-queue.ts';

/** A worker starts this many joins between two polls of its sockets. */
const JOINS_PER_TURN = 128;

/** A number of viewers, and the cohort in whose tally they count. */
export interface CohortViewers {
  readonly size: number;
  readonly cohort: number;
}

/** What all parts of one simulation share: its time, its processes, its viewers and its tally. */
export class SimulationState {
  readonly model: Model;
  readonly pools: readonly Pool[];
  /** The load generator's workers. The dedicated layout has none, since its viewers have machines of their own. */
  readonly generator: WorkQueue | undefined;
  readonly clock: VirtualClock;
  readonly tally = new Tally();
  /** The batches that have arrived and have not left. */
  readonly batches = new Set<ViewerBatch>();
  readonly random: Random;
  /** A delivery that has not arrived by this time is lost. */
  readonly endMs: number;
  isOver = false;

  constructor(model: Model) {
    const { layout, plan } = model;
    this.model = model;
    this.pools = poolsOf(model);
    this.generator = layout.kind === 'shared' ? new WorkQueue(layout.workers, JOINS_PER_TURN) : undefined;
    this.clock = new VirtualClock(
      [...this.pools.map(({ queue }) => queue), ...(this.generator ? [this.generator] : [])],
      layout.kind === 'shared' ? layout.cores : Infinity,
    );
    this.random = seededRandom(plan.seed, 'simulation');
    this.endMs = plan.durationMs + plan.drainMs;
  }

  get nowMs(): number {
    return this.clock.nowMs;
  }

  /** Whether a fan-out now has more processes at work than there are cores. */
  get isCrowded(): boolean {
    const { layout } = this.model;
    if (layout.kind !== 'shared') return false;
    const serving = sumOf(this.pools, ({ members, gateways }) => (members.size > 0 ? gateways.length : 0));
    return serving + layout.workers > layout.cores;
  }

  groupOf(batch: ViewerBatch): PlannedGroup {
    return this.model.plan.groups[batch.group]!;
  }

  poolOf(batch: ViewerBatch): Pool {
    return this.pools[batch.pool]!;
  }

  cohortViewersOf({ size, group, pool }: ViewerBatch): CohortViewers {
    return { size, cohort: cohortOf(this.model.plan, group, pool) };
  }

  /** The time that a gateway gives to one send, which its link may make longer than its CPU does. */
  sendMs(cpuMs: number, bytes: number): number {
    const { layout } = this.model;
    return layout.kind === 'dedicated'
      ? Math.max(cpuMs, (1000 * withPacketHeaders(bytes)) / layout.bytesPerSecond)
      : cpuMs;
  }

  /** Has the generator do something for each of so many viewers, and says how long they waited for it. */
  atViewers(how: 'push' | 'admit', viewers: number, eachMs: number, done: (lagMs: number) => void): void {
    const sinceMs = this.nowMs;
    const finished = (): void => {
      this.tally.at(this.nowMs).sample('lag', this.nowMs - sinceMs, 0, viewers);
      done(this.nowMs - sinceMs);
    };
    if (this.generator === undefined) done(0);
    else this.generator[how]({ viewers, eachMs, done: finished });
  }

  count(batch: ViewerBatch, counter: Counter, atMs: number = this.nowMs, weight: number = batch.size): void {
    this.tally.at(atMs, this.cohortViewersOf(batch).cohort).count(counter, weight);
  }

  /** Records how long a join or a resync took that began at `sinceMs`. */
  time(batch: ViewerBatch, series: Series, sinceMs: number, tookMs: number = this.nowMs - sinceMs): void {
    this.tally.at(sinceMs, this.cohortViewersOf(batch).cohort).sample(series, tookMs, batch.lagMs, batch.size);
  }

  /** Records an event's outcome for some viewers. An event that arrives after the drain counts as lost. */
  settle({ size, cohort }: CohortViewers, event: number, outcome: Outcome, atMs: number, lagMs: number): void {
    const { dueAtMs, tag } = this.model.events[event]!;
    const cell = this.tally.at(dueAtMs, cohort);
    const isLost = outcome === 'lost' || this.isOver || atMs > this.endMs;
    cell.count(isLost ? 'lost' : outcome, size);
    cell.sample(ageSeries(isLost, tag), (isLost ? this.endMs : atMs) - dueAtMs, lagMs, size);
  }

  /** Gives this outcome to each event that a batch missed while it was disconnected. */
  settleMissed(batch: ViewerBatch, outcome: Outcome): void {
    for (const [from, until] of batch.missed) {
      for (let event = from; event < Math.min(until, batch.owedUntil); event++)
        this.settle(this.cohortViewersOf(batch), event, outcome, this.nowMs, batch.lagMs);
    }
    batch.missed = [];
  }

  remove(batch: ViewerBatch): void {
    batch.epoch++;
    this.poolOf(batch).members.delete(batch);
    this.batches.delete(batch);
  }
}
