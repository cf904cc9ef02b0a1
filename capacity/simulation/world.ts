import { type Random, seededRandom } from '../../contract/random.ts';
import { cohortOf, type PlannedGroup } from '../../loadgen/plan/plan.ts';
import { ageSeries, type Counter, type Outcome, type Series, Tally } from '../../loadgen/tally/tally.ts';
import type { Model } from './model.ts';
import type { Party } from './party.ts';
import { type Pool, poolsOf } from './pool.ts';
import { Station } from './station.ts';
import { withPacketHeaders } from './unit-costs.ts';
import { VirtualClock } from './virtual-clock.ts';

/** As many as a worker lets in between two polls. */
const JOINS_PER_TURN = 128;

/** Some viewers, as the tallies know them. */
export interface Audience {
  readonly size: number;
  readonly cohort: number;
}

/** What all parts of one simulation share: its time, its processes, its viewers and its tally. */
export class World {
  readonly model: Model;
  readonly pools: readonly Pool[];
  /** Undefined where viewers bring their own machines. */
  readonly generator: Station | undefined;
  readonly clock: VirtualClock;
  readonly tally = new Tally();
  /** All that are due and have not left. */
  readonly parties = new Set<Party>();
  readonly random: Random;
  /** Whatever has not arrived by then is lost. */
  readonly endMs: number;
  isOver = false;

  constructor(model: Model) {
    const { layout, plan } = model;
    this.model = model;
    this.pools = poolsOf(model);
    this.generator = layout.kind === 'shared' ? new Station(layout.workers, JOINS_PER_TURN) : undefined;
    this.clock = new VirtualClock(
      [...this.pools.map(({ station }) => station), ...(this.generator ? [this.generator] : [])],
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
    const serving = this.pools.reduce(
      (sum, { members, gateways }) => sum + (members.size > 0 ? gateways.length : 0),
      0,
    );
    return serving + layout.workers > layout.cores;
  }

  groupOf(party: Party): PlannedGroup {
    return this.model.plan.groups[party.group]!;
  }

  audienceOf({ size, group, pool }: Party): Audience {
    return { size, cohort: cohortOf(this.model.plan, group, pool?.index ?? 0) };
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
    if (this.generator === undefined) {
      done(0);
      return;
    }
    const finished = (): void => {
      this.tally.at(this.nowMs).sample('lag', this.nowMs - sinceMs, 0, viewers);
      done(this.nowMs - sinceMs);
    };
    this.generator[how]({ viewers, eachMs, done: finished });
  }

  count(party: Party, counter: Counter, atMs: number = this.nowMs, weight: number = party.size): void {
    this.tally.at(atMs, this.audienceOf(party).cohort).count(counter, weight);
  }

  /** A join or a resync that began at `sinceMs` took so long. */
  time(party: Party, series: Series, sinceMs: number, tookMs: number = this.nowMs - sinceMs): void {
    this.tally.at(sinceMs, this.audienceOf(party).cohort).sample(series, tookMs, party.lagMs, party.size);
  }

  /** An event's end for some viewers. One that comes after the drain is lost, however it was on its way. */
  settle({ size, cohort }: Audience, event: number, outcome: Outcome, atMs: number, lagMs: number): void {
    const { dueAtMs, tag } = this.model.events[event]!;
    const cell = this.tally.at(dueAtMs, cohort);
    const isLost = outcome === 'lost' || this.isOver || atMs > this.endMs;
    cell.count(isLost ? 'lost' : outcome, size);
    cell.sample(ageSeries(isLost, tag), (isLost ? this.endMs : atMs) - dueAtMs, lagMs, size);
  }

  /** Ends all that a party missed while it was away. */
  settleMissed(party: Party, outcome: Outcome): void {
    for (const [from, until] of party.missed) {
      for (let event = from; event < Math.min(until, party.owedUntil); event++)
        this.settle(this.audienceOf(party), event, outcome, this.nowMs, party.lagMs);
    }
    party.missed = [];
  }

  remove(party: Party): void {
    party.epoch++;
    party.pool?.members.delete(party);
    this.parties.delete(party);
  }
}
