import type { Result, TimelinePoint } from '../../contract/result.ts';
import type { HeatChart, TimeAxis } from './browser/chart-spec.ts';

export type Reader = (point: TimelinePoint) => number | null;

/** This is about one point for each pixel, and more than a run's own timeline has, even with its drain. */
const MAX_POINTS = 1200;

/** A timeline with no more points than a chart can show. Steps are merged by their worst, so no peak is lost. */
export class ThinnedTimeline {
  /** How many of the result's steps make one point. */
  readonly factor: number;
  readonly #result: Result;
  readonly #buckets: TimelinePoint[][];

  constructor(result: Result) {
    const { points } = result.timeline;
    const factor = Math.max(1, Math.ceil(points.length / MAX_POINTS));
    this.factor = factor;
    this.#result = result;
    this.#buckets = Array.from({ length: Math.ceil(points.length / factor) }, (_, index) =>
      points.slice(index * factor, (index + 1) * factor),
    );
  }

  worst(read: Reader, pick: (...values: number[]) => number): (number | null)[] {
    return this.#buckets.map((points) => {
      const values = points.map(read).filter((value) => value !== null);
      return values.length > 0 ? pick(...values) : null;
    });
  }

  /** The heat map of delivery ages, with only the rows from the fastest delivery to the slowest. */
  heat(): HeatChart | undefined {
    const { ageBins } = this.#result.timeline;
    const columns = this.#buckets.map((points) =>
      ageBins.map((_, bin) => points.reduce((sum, { ageCounts }) => sum + (ageCounts[bin] ?? 0), 0)),
    );
    const isUsed = ageBins.map((_, bin) => columns.some((column) => column[bin] !== 0));
    if (!isUsed.includes(true)) return undefined;
    const [from, until] = [Math.max(0, isUsed.indexOf(true) - 1), isUsed.lastIndexOf(true) + 2];
    // The last bin also holds all that is older, so it has no upper edge to label.
    const edgesMs = ageBins.map((edge, bin) => (bin === ageBins.length - 1 ? null : edge));
    return {
      kind: 'heat',
      edgesMs: edgesMs.slice(from, until),
      counts: columns.map((column) => column.slice(from, until)),
    };
  }

  axis(): TimeAxis {
    const { timeline, faults, run } = this.#result;
    return {
      stepSeconds: (timeline.step * this.factor) / 1000,
      steps: this.#buckets.length,
      marks: timeline.marks.map(({ at, tag }) => ({ at: at / 1000, label: tag })),
      faults: faults.flatMap(({ name, beganAt, endedAt }) =>
        beganAt === null ? [] : { from: beganAt / 1000, until: (endedAt ?? run.elapsed) / 1000, label: name },
      ),
    };
  }
}
