/** Gives a timeline no more points than a chart can show. Steps are merged by their worst, so no peak is lost. */

import type { Result, TimelinePoint } from '../../contract/result.ts';
import type { StepReader } from '../timeline-columns.ts';
import type { HeatChart, TimeAxis } from './browser/chart-spec.ts';
import { spansOf } from './spans.ts';

/** This is about one point for each pixel, and more than a run's own timeline has, even with its drain. */
const MAX_POINTS = 1200;

export const stepsPerPoint = ({ timeline }: Result): number =>
  Math.max(1, Math.ceil(timeline.points.length / MAX_POINTS));

function bucketsOf(result: Result, size: number = stepsPerPoint(result)): TimelinePoint[][] {
  const { points } = result.timeline;
  return Array.from({ length: Math.ceil(points.length / size) }, (_, at) => points.slice(at * size, (at + 1) * size));
}

export function worstOfEachPoint(
  result: Result,
  read: StepReader,
  pick: typeof Math.max,
  size?: number,
): (number | null)[] {
  return bucketsOf(result, size).map((points) => {
    const values = points.map(read).filter((value) => value !== null);
    return values.length > 0 ? pick(...values) : null;
  });
}

/** The heat map of delivery ages, with only the rows from the fastest delivery to the slowest. */
export function heatChart(result: Result): HeatChart | undefined {
  const { ageBins } = result.timeline;
  const columns = bucketsOf(result).map((points) =>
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

export function timeAxis(result: Result): TimeAxis {
  const { timeline } = result;
  return {
    stepSeconds: (timeline.step * stepsPerPoint(result)) / 1000,
    steps: bucketsOf(result).length,
    marks: timeline.marks.map(({ at, tag }) => ({ at: at / 1000, label: tag })),
    spans: spansOf(result),
  };
}
