import type { Histogram } from 'hdr-histogram-js';
import type { Result, TimelinePoint } from '../../contract/result.ts';
import { firstIndex } from '../binary-search.ts';
import { Counts, newHistogram, percentilesOf, recordPairs } from './scope.ts';
import { type Cell, isAgeSeries, SLOT_MS, TICK_MS } from './tally.ts';

/** Longer runs get longer steps, so that a result's size does not depend on its duration. */
const MAX_STEPS = 900;
const MAX_MARKS = 2000;
const AGE_BINS_MS = [1, 10, 100, 1000, 10_000].flatMap((decade) => [1, 1.5, 2, 3, 5, 7].map((step) => step * decade));

class Step {
  readonly counts = new Counts();
  readonly ageCounts: number[] = [];
  readonly resources = new Map<string, { cpuSum: number; samples: number; memoryBytes: number }>();
  ages: Histogram | undefined;
  joinTimes: Histogram | undefined;
  viewers: number | undefined;
  lagTicks: number | undefined;
}

/** The run, step by step. A delivery counts in the step where its event was due. */
export class Timeline {
  readonly stepMs: number;
  readonly #steps: Step[] = [];
  readonly #marks: Result['timeline']['marks'] = [];

  constructor(durationMs: number) {
    this.stepMs = 1000 * Math.ceil(durationMs / 1000 / MAX_STEPS);
  }

  add(cell: Cell): void {
    const step = this.#stepAt(cell.slot * SLOT_MS);
    step.counts.add(cell);
    for (const { series, measured } of cell.samples) {
      if (series === 'joinTime') {
        step.joinTimes ??= newHistogram(2, 'sparse');
        recordPairs(step.joinTimes, measured);
      } else if (series === 'lag') {
        for (let at = 0; at < measured.length; at += 2) step.lagTicks = Math.max(step.lagTicks ?? 0, measured[at]!);
      } else if (isAgeSeries(series)) addAges(step, measured);
    }
  }

  recordConnected(atMs: number, viewers: number): void {
    this.#stepAt(atMs).viewers = viewers;
  }

  mark(atMs: number, tag: string): void {
    if (this.#marks.length < MAX_MARKS) this.#marks.push({ at: atMs, tag });
  }

  /** `cpu` is in cores. */
  recordResources(atMs: number, component: string, cpu: number, memoryBytes: number): void {
    const { resources } = this.#stepAt(atMs);
    const use = resources.get(component) ?? { cpuSum: 0, samples: 0, memoryBytes: 0 };
    resources.set(component, {
      cpuSum: use.cpuSum + cpu,
      samples: use.samples + 1,
      memoryBytes: Math.max(use.memoryBytes, memoryBytes),
    });
  }

  toResult(): Result['timeline'] {
    let viewers = 0;
    const points = this.#steps.map((step, index) => {
      viewers = step.viewers ?? viewers;
      return pointOf(step, index * this.stepMs, viewers);
    });
    return { step: this.stepMs, ageBins: AGE_BINS_MS, points, marks: this.#marks };
  }

  #stepAt(atMs: number): Step {
    const index = Math.max(0, Math.floor(atMs / this.stepMs));
    while (this.#steps.length <= index) this.#steps.push(new Step());
    return this.#steps[index]!;
  }
}

function addAges(step: Step, pairs: readonly number[]): void {
  step.ages ??= newHistogram(2, 'sparse');
  recordPairs(step.ages, pairs);
  for (let at = 0; at < pairs.length; at += 2) {
    const ageMs = (pairs[at]! - 0.5) * TICK_MS;
    const bin = firstIndex(AGE_BINS_MS.length - 1, (index) => AGE_BINS_MS[index]! >= ageMs);
    while (step.ageCounts.length <= bin) step.ageCounts.push(0);
    step.ageCounts[bin]! += pairs[at + 1]!;
  }
}

function pointOf(step: Step, at: number, viewers: number): TimelinePoint {
  const { counts } = step;
  const { p50, p90, p99, max } = percentilesOf(step.ages);
  const { requests, hitRate } = counts.snapshots();
  const resources = [...step.resources].map(([component, { cpuSum, samples, memoryBytes }]) => [
    component,
    { cpu: Number((cpuSum / samples).toFixed(3)), memoryBytes },
  ]);
  return {
    at,
    viewers,
    joins: counts.of('joined'),
    failedJoins: counts.of('failedJoins'),
    events: counts.of('event:accepted'),
    deliveries: step.ages?.totalCount ?? 0,
    lost: counts.of('lost'),
    deliveryAge: { p50, p90, p99, max },
    ageCounts: step.ageCounts,
    joinTimeP99: percentilesOf(step.joinTimes).p99,
    resyncs: {
      gap: counts.of('resync:gap'),
      reconnect: counts.of('resync:reconnect'),
      correction: counts.of('resync:correction'),
    },
    snapshots: { requests, hitRate },
    slowDrops: counts.of('slowDrops'),
    disconnects: counts.of('disconnects'),
    generatorLag: step.lagTicks === undefined ? null : step.lagTicks / Math.round(1 / TICK_MS),
    bytes: { stream: counts.of('bytes:stream'), snapshots: counts.of('bytes:snapshots') },
    resources: Object.fromEntries(resources),
  };
}
