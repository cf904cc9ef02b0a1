import type { Measurements, Result } from '../../contract/result.ts';
import { SLOT_MS } from '../../loadgen/tally/tally.ts';
import { type Tallied, Totals } from '../../loadgen/tally/totals.ts';
import { connect } from './connecting.ts';
import { FanOut } from './fan-out.ts';
import { failJoin } from './journey.ts';
import type { Model } from './model.ts';
import { ModelledOutage } from './outages.ts';
import { partiesOf } from './party.ts';
import { World } from './world.ts';

export interface Simulated extends Pick<Result, 'causes' | 'timeline' | 'histograms'> {
  readonly measurements: Measurements;
  readonly elapsedMs: number;
}

const MOST_BEATS = 20_000;
/** The model has no way to get these wrong, so a zero would be a pass that nothing earned. */
const UNMODELLED = new Set(['duplicated', 'reordered', 'refused', 'unknown']);

function withoutUnmodelled(tallied: Tallied): Tallied {
  return JSON.parse(JSON.stringify(tallied), (key, value) =>
    UNMODELLED.has(key) && typeof value === 'number' ? null : value,
  );
}

function schedule(world: World, totals: Totals, fanOut: FanOut): void {
  const { model, clock, tally } = world;
  for (const party of partiesOf(model)) {
    totals.planned[party.group]! += party.size;
    clock.at(party.dueAtMs, () => {
      world.parties.add(party);
      connect(world, party, 'any');
    });
  }
  for (const [event, { dueAtMs, tag }] of model.events.entries()) {
    if (tag !== undefined) totals.timeline.mark(dueAtMs, tag);
    clock.at(dueAtMs, () => {
      for (const counter of ['event:planned', 'event:accepted'] as const) tally.at(dueAtMs).count(counter, 1);
      clock.at(dueAtMs + model.costs.deliveryDelayMs, () => fanOut.publish(event));
    });
  }
}

/** Gives the function that puts who is connected, and what each pool uses, in the totals. */
function attendant(world: World, totals: Totals, beatMs: number): () => void {
  const { plan, costs } = world.model;
  const busyMs = world.pools.map(() => 0);
  return () => {
    totals.add(world.tally.take());
    const connected = new Array<number>(world.pools.length * plan.groups.length).fill(0);
    for (const { index, name, members, station } of world.pools) {
      let viewers = 0;
      for (const party of members) {
        if (!party.isSubscribed || world.nowMs >= party.leaveAtMs) continue;
        connected[world.audienceOf(party).cohort]! += party.size;
        viewers += party.size;
      }
      const cores = (station.processes * (station.busyMs - busyMs[index]!)) / beatMs;
      const memoryBytes = station.processes * costs.memory.idleBytes + viewers * costs.memory.perViewerBytes;
      totals.timeline.use(world.nowMs - beatMs, name, cores, Math.round(memoryBytes));
      busyMs[index] = station.busyMs;
    }
    totals.attend(world.nowMs, connected);
  };
}

function isDrained(world: World, outages: readonly ModelledOutage[]): boolean {
  const parties = [...world.parties];
  if (parties.some(({ state }) => state === 'joining'))
    return world.nowMs > Math.max(world.endMs, world.model.plan.durationMs + world.model.plan.joinTimeoutMs);
  if (world.nowMs >= world.endMs) return true;
  const hasAll = parties.every(
    (party) => party.state === 'live' && party.next >= party.owedUntil && !party.isBeingEvicted,
  );
  return hasAll && !world.generator?.takeWork() && outages.every(({ isOver }) => isOver);
}

/** All that is still owed is lost, and so is all that was sent and not yet read. */
function settleUp(world: World, outages: readonly ModelledOutage[]): void {
  world.isOver = true;
  for (const outage of outages) outage.watch();
  for (const job of world.generator?.clear() ?? []) job.done();
  for (const party of [...world.parties]) {
    if (party.next < party.owedUntil) party.missed = [...party.missed, [party.next, party.owedUntil]];
    if (party.state === 'joining') failJoin(world, party);
    else world.settleMissed(party, 'lost');
  }
}

/** Plays a model from start to drain, into the same totals that a real run fills. The same model gives the same figures. */
export function simulate(model: Model): Simulated {
  const { plan, scenario, layout, rules } = model;
  const world = new World(model);
  const totals = new Totals({
    plan,
    gatewayNames: world.pools.map(({ name }) => name),
    windows: scenario.windows,
    hasFaults: model.outages.length > 0,
    can: { sequences: true, publishes: true, gaps: false, slowDrops: rules !== undefined, silences: false },
  });
  const fanOut = new FanOut(world);
  const outages = model.outages.map((outage) => new ModelledOutage(world, totals, fanOut, outage));
  schedule(world, totals, fanOut);

  const beatMs = SLOT_MS * Math.ceil(plan.durationMs / SLOT_MS / MOST_BEATS);
  const attend = attendant(world, totals, beatMs);
  do {
    world.clock.runUntil(world.nowMs + beatMs);
    attend();
    for (const outage of outages) outage.watch();
  } while (world.nowMs < plan.durationMs || !isDrained(world, outages));
  settleUp(world, outages);
  totals.add(world.tally.take());

  const lag = totals.all.latency('lag');
  const faults = outages.map(({ record }) => record);
  const workers = layout.kind === 'shared' ? layout.workers : 0;
  return {
    measurements: {
      ...withoutUnmodelled(totals.tallied()),
      faults,
      recoveryTime: faults.length > 0 ? Math.max(...faults.map(({ recoveryTime }) => recoveryTime ?? 0)) : null,
      system: { peakUnreadBytes: null, foldDivergences: null, logMismatches: null, crashes: null },
      amplification: null,
      httpLoad: null,
      generator: {
        lag,
        cpuSeconds: (workers * (world.generator?.busyMs ?? 0)) / 1000,
        peakMemoryBytes: 0,
        saturated: (lag.max ?? 0) > scenario.generator.maxLag,
        workers,
        publishQueue: null,
        clockError: 0,
        problems: [],
      },
    },
    causes: {
      connectFailures: totals.causes('connectFailures'),
      disconnects: totals.causes('disconnects'),
      snapshotFailures: {},
      publishFailures: {},
      requestFailures: {},
    },
    timeline: totals.timeline.toResult(),
    histograms: totals.encodedHistograms(),
    elapsedMs: world.nowMs,
  };
}
