import type { Result, TimelinePoint } from '../../contract/result.ts';
import { firstIndex } from '../binary-search.ts';
import { Counts, newHistogram, percentilesOf, recordPairs } from './scope.ts';
import { type Cell, isAgeSeries, SLOT_MS, TICK_MS } from './tally.ts';

/** Longer runs get longer steps, so that a result's size does not depend on its duration. */
const MAX_STEPS = 900;
const MAX_MARKS = 2000;
const AGE_BINS_MS = [1, 10, 100, 1000, 10_000].flatMap((decade) => [1, 1.5, 2, 3, 5, 7].map((step) => step * decade));

/** The times of one step. Their histogram is coarse, to save memory, so the worst is kept exactly and caps the rest. */
class Times {
  readonly #histogram = newHistogram(2, 'sparse');
  #worstMs = 0;

  get count(): number {
    return this.#histogram.totalCount;
  }

  add(pairs: readonly number[]): this {
    recordPairs(this.#histogram, pairs);
    this.#worstMs = Math.max(this.#worstMs, worstMsOf(pairs));
    return this;
  }

  percentiles(): TimelinePoint['deliveryAge'] {
    const { p50, p90, p99, max } = percentilesOf(this.#histogram);
    const capped = (ms: number | null): number | null => (ms === null ? null : Math.min(ms, this.#worstMs));
    return { p50: capped(p50), p90: capped(p90), p99: capped(p99), max: capped(max) };
  }
}

function worstMsOf(pairs: readonly number[]): number {
  let ticks = 0;
  for (let at = 0; at < pairs.length; at += 2) ticks = Math.max(ticks, pairs[at]!);
  return ticks / Math.round(1 / TICK_MS);
}

class Step {
  readonly counts = new Counts();
  readonly ageCounts: number[] = [];
  readonly resources = new Map<string, { cpuSum: number; samples: number; memoryBytes: number }>();
  readonly requestTimes = new Map<string, Times>();
  readonly worstAgeByGroup = new Map<string, number>();
  ages: Times | undefined;
  joinTimes: Times | undefined;
  viewers: number | undefined;
  lagMs: number | undefined;
}

/** The run, step by step. A delivery counts in the step where its event was due. */
export class Timeline {
  readonly stepMs: number;
  /** The newest reading of each component. */
  readonly latestResources = new Map<string, { atMs: number; cpu: number; memoryBytes: number }>();
  readonly #steps: Step[] = [];
  readonly #marks: Result['timeline']['marks'] = [];

  constructor(durationMs: number) {
    this.stepMs = 1000 * Math.ceil(durationMs / 1000 / MAX_STEPS);
  }

  /** `group` is given if the run has several, and the cell is of one. */
  add(cell: Cell, group?: string): void {
    const step = this.#stepAt(cell.slot * SLOT_MS);
    step.counts.add(cell);
    for (const { series, measured } of cell.samples) {
      if (series === 'joinTime') step.joinTimes = (step.joinTimes ?? new Times()).add(measured);
      else if (series === 'lag') step.lagMs = Math.max(step.lagMs ?? 0, worstMsOf(measured));
      else if (isAgeSeries(series)) addAges(step, measured, group);
      else if (series.startsWith('request:')) {
        const name = series.slice('request:'.length);
        step.requestTimes.set(name, (step.requestTimes.get(name) ?? new Times()).add(measured));
      }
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
    this.latestResources.set(component, { atMs, cpu, memoryBytes });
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

function addAges(step: Step, pairs: readonly number[], group: string | undefined): void {
  step.ages = (step.ages ?? new Times()).add(pairs);
  if (group !== undefined)
    step.worstAgeByGroup.set(group, Math.max(step.worstAgeByGroup.get(group) ?? 0, worstMsOf(pairs)));
  for (let at = 0; at < pairs.length; at += 2) {
    const ageMs = (pairs[at]! - 0.5) * TICK_MS;
    const bin = firstIndex(AGE_BINS_MS.length - 1, (index) => AGE_BINS_MS[index]! >= ageMs);
    while (step.ageCounts.length <= bin) step.ageCounts.push(0);
    step.ageCounts[bin]! += pairs[at + 1]!;
  }
}

function requestsOf({ counts, requestTimes }: Step): NonNullable<TimelinePoint['requests']> {
  const untimed = [...counts.all.keys()].flatMap((counter) => /^request:(.*):untimed$/.exec(counter)?.[1] ?? []);
  return Object.fromEntries(
    [...requestTimes.keys(), ...untimed].map((name) => {
      const times = requestTimes.get(name);
      const count = (times?.count ?? 0) + counts.of(`request:${name}:untimed`);
      return [name, { count, failed: counts.of(`request:${name}:failed`), p99: times?.percentiles().p99 ?? null }];
    }),
  );
}

function pointOf(step: Step, at: number, viewers: number): TimelinePoint {
  const { counts } = step;
  const requestsByName = requestsOf(step);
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
    deliveries: step.ages?.count ?? 0,
    lost: counts.of('lost'),
    deliveryAge: step.ages?.percentiles() ?? { p50: null, p90: null, p99: null, max: null },
    ...(step.worstAgeByGroup.size > 0 && { worstAgeByGroup: Object.fromEntries(step.worstAgeByGroup) }),
    ageCounts: step.ageCounts,
    joinTimeP99: step.joinTimes?.percentiles().p99 ?? null,
    resyncs: {
      gap: counts.of('resync:gap'),
      reconnect: counts.of('resync:reconnect'),
      correction: counts.of('resync:correction'),
    },
    snapshots: { requests, hitRate },
    slowDrops: counts.of('slowDrops'),
    disconnects: counts.of('disconnects'),
    generatorLag: step.lagMs ?? null,
    ...(Object.keys(requestsByName).length > 0 && { requests: requestsByName }),
    bytes: { stream: counts.of('bytes:stream'), snapshots: counts.of('bytes:snapshots') },
    resources: Object.fromEntries(resources),
  };
}
