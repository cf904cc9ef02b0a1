/** How a chart's values are spread over its height. */

import type uPlot from 'uplot';
import type { LineChart } from './chart-spec.ts';

export interface YScale {
  /** Where on the axis a value is drawn. */
  readonly place: (value: number) => number;
  /** The value that a tick stands for. */
  readonly valueAt: (place: number) => number;
  readonly range: uPlot.Scale.Range;
  readonly ticks?: number[];
}

/** Times are measured to a tenth of a millisecond. */
const LEAST_ON_LOG = 0.1;
const LEAST_NINES = 3;

const wholeNumbers = (from: number, to: number): number[] =>
  Array.from({ length: to - from + 1 }, (_, at) => from + at);

function logScale(values: readonly number[]): YScale {
  const place = (value: number): number => Math.log10(Math.max(value, LEAST_ON_LOG));
  const [low, high] = [Math.floor(place(Math.min(...values))), place(Math.max(...values)) + 0.25];
  return { place, valueAt: (at) => 10 ** at, range: [low, high], ticks: wholeNumbers(low, Math.floor(high)) };
}

/** 100% has no place on such a scale, so it stands one tick above the most nines that the chart has. */
function ninesScale(values: readonly number[]): YScale {
  const ninesOf = (share: number): number => -Math.log10(1 - share);
  const top = Math.ceil(Math.max(LEAST_NINES, ...values.filter((share) => share < 1).map(ninesOf)) - 1e-6) + 1;
  return {
    place: (share) => (share < 1 ? ninesOf(share) : top),
    valueAt: (at) => (at === top ? 1 : 1 - 10 ** -at),
    range: [-0.2, top + 0.2],
    ticks: wholeNumbers(0, top),
  };
}

/** Each scale leaves room for the chart's budgets. */
export function yScaleOf({ scale, series, limits }: LineChart): YScale {
  const budgeted = limits.map(({ value }) => value);
  const values = [...series.flatMap((one) => one.values.filter((value) => value !== null)), ...budgeted];
  if (scale !== 'linear') return scale === 'log' ? logScale(values) : ninesScale(values);
  const same = (value: number): number => value;
  return { place: same, valueAt: same, range: (_, __, max) => [0, Math.max(max, ...budgeted) * 1.08 || 1] };
}
