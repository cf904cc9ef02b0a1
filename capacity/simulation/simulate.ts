import type { Measurements, Result } from '../../contract/result.ts';
import { SLOT_MS } from '../../loadgen/tally/tally.ts';
import { type Tallied, Totals } from '../../loadgen/tally/totals.ts';
import { connect } from './connecting.ts';
import { FanOut } from './fan-out.ts';
import type { Model } from './model.ts';
import { ModelledOutage } from './outages.ts';
import { failJoin } from './round-trips.ts';
import { SimulationState } from './simulation-state.ts';
import { batchesOf } from './viewer-batch.ts';

export interface Simulated extends Pick<Result, 'causes' | 'timeline' | 'histograms'> {
  readonly measurements: Measurements;
  readonly elapsedMs: number;
}

const MOST_STEPS = 20_000;
/** The model has no way to get these wrong, so a zero would be a pass that nothing earned. */
const UNMODELLED = new Set(['duplicated', 'reordered', 'refused', 'unknown']);

function withoutUnmodelled(tallied: Tallied): Tallied {
  return JSON.parse(JSON.stringify(tallied), (key, value) =>
    UNMODELLED.has(key) && typeof value === 'number' ? null : value,
  );
}

function schedule(sim: SimulationState, totals: Totals, fanOut: FanOut): void {
  const { model, clock, tally } = sim;
  for (const batch of batchesOf(model)) {
    totals.planned[batch.group]! += batch.size;
    clock.at(batch.dueAtMs, () => {
      sim.batches.add(batch);
      connect(sim, batch, 'any');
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

/** Gives a function that records in the totals how many viewers are connected, and what each pool uses. */
function sampler(sim: SimulationState, totals: Totals, stepMs: number): () => void {
  const { plan, costs } = sim.model;
  const busyMs = sim.pools.map(() => 0);
  return () => {
    totals.add(sim.tally.take());
    const connected = new Array<number>(sim.pools.length * plan.groups.length).fill(0);
    for (const { index, name, members, queue } of sim.pools) {
      let viewers = 0;
      for (const batch of members) {
        if (!batch.isSubscribed || sim.nowMs >= batch.leaveAtMs) continue;
        connected[sim.cohortViewersOf(batch).cohort]! += batch.size;
        viewers += batch.size;
      }
      const cores = (queue.processes * (queue.busyMs - busyMs[index]!)) / stepMs;
      const memoryBytes = queue.processes * costs.memory.idleBytes + viewers * costs.memory.perViewerBytes;
      totals.timeline.recordResources(sim.nowMs - stepMs, name, cores, Math.round(memoryBytes));
      busyMs[index] = queue.busyMs;
    }
    totals.recordConnected(sim.nowMs, connected);
  };
}

function isDrained(sim: SimulationState, outages: readonly ModelledOutage[]): boolean {
  const batches = [...sim.batches];
  if (batches.some(({ state }) => state === 'joining'))
    return sim.nowMs > Math.max(sim.endMs, sim.model.plan.durationMs + sim.model.plan.joinTimeoutMs);
  if (sim.nowMs >= sim.endMs) return true;
  const hasAll = batches.every(
    (batch) => batch.state === 'live' && batch.next >= batch.owedUntil && !batch.isBeingEvicted,
  );
  return hasAll && !sim.generator?.takeWork() && outages.every(({ isOver }) => isOver);
}

/** Ends the simulation. All that is still owed is lost, and so is all that was sent and not yet read. */
function finish(sim: SimulationState, outages: readonly ModelledOutage[]): void {
  sim.isOver = true;
  for (const outage of outages) outage.watch();
  for (const job of sim.generator?.clear() ?? []) job.done();
  for (const batch of [...sim.batches]) {
    if (batch.next < batch.owedUntil) batch.missed = [...batch.missed, [batch.next, batch.owedUntil]];
    if (batch.state === 'joining') failJoin(sim, batch);
    else sim.settleMissed(batch, 'lost');
  }
}

/** Runs a model to the end of its drain, filling the same totals as a real run. One model always gives one result. */
export function simulate(model: Model): Simulated {
  const { plan, scenario, layout, rules } = model;
  const sim = new SimulationState(model);
  const totals = new Totals({
    plan,
    gatewayNames: sim.pools.map(({ name }) => name),
    windows: scenario.windows,
    hasFaults: model.outages.length > 0,
    can: { sequences: true, publishes: true, gaps: false, slowDrops: rules !== undefined, silences: false },
  });
  const fanOut = new FanOut(sim);
  const outages = model.outages.map((outage) => new ModelledOutage(sim, totals, fanOut, outage));
  schedule(sim, totals, fanOut);

  const stepMs = SLOT_MS * Math.ceil(plan.durationMs / SLOT_MS / MOST_STEPS);
  const sample = sampler(sim, totals, stepMs);
  do {
    sim.clock.runUntil(sim.nowMs + stepMs);
    sample();
    for (const outage of outages) outage.watch();
  } while (sim.nowMs < plan.durationMs || !isDrained(sim, outages));
  finish(sim, outages);
  totals.add(sim.tally.take());

  const lag = totals.all.latency('lag');
  const faults = outages.map(({ record }) => record);
  const workers = layout.kind === 'shared' ? layout.workers : 0;
  return {
    measurements: {
      ...withoutUnmodelled(totals.tallied()),
      faults,
      failoverTime: faults.length > 0 ? Math.max(...faults.map(({ failoverTime }) => failoverTime ?? 0)) : null,
      recoveryTime: faults.length > 0 ? Math.max(...faults.map(({ recoveryTime }) => recoveryTime ?? 0)) : null,
      system: { peakUnreadBytes: null, foldDivergences: null, logMismatches: null, crashes: null },
      components: {},
      amplification: null,
      httpLoad: null,
      generator: {
        lag,
        cpuSeconds: sim.generator ? (workers * sim.generator.busyMs) / 1000 : null,
        peakMemoryBytes: null,
        saturated: (lag.max ?? 0) > scenario.generator.maxLag,
        workers,
        publishQueue: null,
        proxyLag: null,
        sockets: null,
        socketsNote: null,
        clockError: null,
        problems: [],
      },
    },
    causes: {
      connectFailures: totals.causes('connectFailures'),
      disconnects: totals.causes('disconnects'),
      snapshotFailures: {},
      publishFailures: {},
      requestFailures: {},
      passedOver: {},
      breaches: {},
      corruptions: {},
    },
    timeline: totals.timeline.toResult(),
    histograms: totals.encodedHistograms(),
    elapsedMs: sim.nowMs,
  };
}
