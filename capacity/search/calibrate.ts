import type { Result, TimelinePoint } from '../../contract/result.ts';
import { median } from '../../reports/comparison/shift.ts';
import type { Calibration, Costs, Estimate, Trial } from '../capacity-schema.ts';
import { sumOf } from '../sum.ts';
import { estimateOf, LEAST_COUNT, type Reading, readings, rounded } from './estimate.ts';
import { fanOutsOf } from './fan-outs.ts';
import { IDLE_UNTIL_MS } from './trial-shapes.ts';
import { phasesOf, type Side, spentIn, type TrialRun, useOf } from './usage.ts';

/** The kernel counts CPU in ticks of 10 ms, so less than five of them is mostly rounding. */
const LEAST_CPU_US = 50_000;
const SIDES: readonly Side[] = ['target', 'generator'];

const ofKind = (runs: readonly TrialRun[], ...kinds: Trial['kind'][]): TrialRun[] =>
  runs.filter(({ trial }) => kinds.includes(trial.kind));

const hasPassed = ({ result }: TrialRun): boolean => result.verdict === 'pass';

const cpuPer = (cpuUs: number, count: number): number =>
  cpuUs < LEAST_CPU_US || count < LEAST_COUNT ? NaN : cpuUs / count;

function bytesPerDelivery(result: Result): number {
  const { steady } = phasesOf(result);
  return sumOf(steady, ({ bytes }) => bytes?.stream ?? 0) / sumOf(steady, ({ deliveries }) => deliveries);
}

/** Events a second for each viewer. Where the target publishes by itself, it is the rate that viewers saw. */
function eventRate(result: Result): number {
  if (result.events.planned !== null) return (result.scenario.publish as { rate: number }).rate;
  const { steady } = phasesOf(result);
  const viewerSeconds = sumOf(steady, ({ viewers }) => (viewers * result.timeline.step) / 1000);
  return sumOf(steady, ({ deliveries }) => deliveries) / viewerSeconds;
}

/** The idle trial's steps after start-up, when code is still being compiled, and before its snapshot requests. */
function idleSteps({ timeline }: Result): TimelinePoint[] {
  return timeline.points.filter(({ at }) => at >= 1000 && at < IDLE_UNTIL_MS - 1000);
}

/** A server may keep memory from one trial to the next, so growth counts from the first, and only for a new high. */
function memoryReadings(runs: readonly TrialRun[], side: Side): { idle: Reading[]; perViewer: Reading[] } {
  const series = runs.map(({ result }) =>
    result.timeline.points.flatMap((point) => {
      const use = useOf(point, side);
      return use === undefined ? [] : { viewers: point.viewers, bytes: use.memoryBytes };
    }),
  );
  const first = series[0]?.[0];
  if (first === undefined) return { idle: [], perViewer: [] };
  let mostViewers = 0;
  const perViewer = series.flatMap((points) => {
    const viewers = Math.max(...points.map((point) => point.viewers));
    if (viewers < Math.max(mostViewers, first.viewers + LEAST_COUNT)) return [];
    mostViewers = viewers;
    const grownBytes = Math.max(...points.map(({ bytes }) => bytes)) - first.bytes;
    return { value: grownBytes / (viewers - first.viewers), load: viewers };
  });
  return { idle: [{ value: first.bytes, load: 1 }], perViewer };
}

/** The CPU for each 1,000 bytes more, from two message sizes. Its range follows from the range at the first size. */
function kilobyteCost(baseUs: Estimate | null, otherUs: number, extraBytes: number): Estimate | null {
  if (baseUs === null || !(Math.abs(extraBytes) >= 1000)) return null;
  const slope = (us: number): number => rounded(Math.max(0, (1000 * (otherUs - us)) / extraBytes));
  const ends = [slope(baseUs.low), slope(baseUs.high)];
  const value = slope(baseUs.value);
  return value > 0 ? { value, low: Math.min(...ends), high: Math.max(...ends), trials: 1 } : null;
}

function idleCoresOf(runs: readonly TrialRun[], side: Side): number {
  const steps = ofKind(runs, 'idle').flatMap(({ result }) => idleSteps(result));
  return median(steps.flatMap((point) => useOf(point, side)?.cores ?? [])) || 0;
}

function deliveryUsIn(result: Result, side: Side, idleCores: number): number {
  const { cpuUs, deliveries } = spentIn(result, phasesOf(result).steady, side, idleCores);
  return cpuPer(cpuUs, deliveries);
}

function costsOf(runs: readonly TrialRun[], sound: readonly TrialRun[], side: Side, processes: number): Costs {
  const idle = ofKind(runs, 'idle');
  const idleCores = idleCoresOf(runs, side);
  const perDelivery = (result: Result): number => deliveryUsIn(result, side, idleCores);
  const deliveryUs = estimateOf(readings(sound, perDelivery));

  const perJoin = ({ trial, result }: TrialRun): Reading => {
    const { cpuUs, deliveries, joins } = spentIn(result, phasesOf(result).busy, side, idleCores);
    return { value: cpuPer(cpuUs - deliveries * (deliveryUs?.value ?? 0), joins), load: trial.joinsPerSecond ?? 0 };
  };
  const perSnapshot = (result: Result): number => {
    const steps = result.timeline.points.filter(({ at }) => at >= IDLE_UNTIL_MS - 1000);
    const { requests = 0, errors = 0 } = result.httpLoad ?? {};
    return errors > 0 ? NaN : cpuPer(spentIn(result, steps, side, idleCores).cpuUs, requests);
  };

  const other = ofKind(runs, 'size').find(hasPassed)?.result;
  const baseBytes = estimateOf(readings(sound, bytesPerDelivery))?.value ?? NaN;
  const memory = memoryReadings(ofKind(runs, 'viewers'), side);
  return {
    deliveryUs,
    kilobyteUs: other ? kilobyteCost(deliveryUs, perDelivery(other), bytesPerDelivery(other) - baseBytes) : null,
    // Trials with resyncs are left out, since their cost would be charged to the joins.
    joinUs: estimateOf(sound.filter(({ result }) => result.resyncs.total === 0).map(perJoin)),
    // The generator's side of those requests is autocannon, which says nothing of a viewer.
    snapshotUs: side === 'target' ? estimateOf(readings(idle, perSnapshot)) : null,
    memoryPerViewerBytes: estimateOf(memory.perViewer),
    idleMemoryBytes: estimateOf(memory.idle.map(({ value, load }) => ({ value: value / processes, load }))),
  };
}

/** Processes that take turns on a core find its caches cold, and a reader that falls behind does more for each read. */
function crowdingOf(runs: readonly TrialRun[], costs: Record<Side, Costs>): Estimate | null {
  const usualUs = sumOf(SIDES, (side) => costs[side].deliveryUs?.value ?? NaN);
  const factor = (result: Result): number =>
    Math.max(1, sumOf(SIDES, (side) => deliveryUsIn(result, side, idleCoresOf(runs, side))) / usualUs);
  return estimateOf(readings(ofKind(runs, 'crowded').filter(hasPassed), factor));
}

/** The costs that the trials so far show. A trial that did not pass was not doing the work that it counted. */
export function calibrate(runs: readonly TrialRun[], gateways: number): Calibration {
  const sound = ofKind(runs, 'viewers', 'joinRate', 'steady').filter(hasPassed);
  const idle = ofKind(runs, 'idle');
  const perSnapshot = ({ timeline, snapshots }: Result): number =>
    sumOf(timeline.points, ({ bytes }) => bytes?.snapshots ?? 0) / snapshots.requests;
  const costs = { target: costsOf(runs, sound, 'target', gateways), generator: costsOf(runs, sound, 'generator', 1) };
  const deliveryDelayMs = estimateOf(readings(idle, ({ deliveryAge }) => deliveryAge.p50 ?? NaN));
  return {
    ...costs,
    bytesPerDelivery: estimateOf(readings(sound, bytesPerDelivery)),
    bytesPerSnapshot: estimateOf(readings(sound, perSnapshot)),
    deliveryDelayMs,
    joinDelayMs: estimateOf(readings(idle, ({ joinTime }) => joinTime.p50 ?? NaN)),
    eventsPerSecond: estimateOf(readings(sound, eventRate)),
    crowding: crowdingOf(runs, costs),
    ...fanOutsOf(sound, gateways, deliveryDelayMs?.value ?? NaN),
  };
}
