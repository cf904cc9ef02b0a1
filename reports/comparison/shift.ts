/**
 * How far one set of runs lies above another, on a log scale. A rank test will not do: with five runs a side, one
 * slow baseline run keeps it from ever reaching 5%, however large the regression.
 */

import { criticalT } from './student-t.ts';

export interface Shift {
  /** The means of the runs that were kept. */
  readonly baseline: number;
  readonly candidate: number;
  /** How many runs of each side were set aside as outliers. */
  readonly outliers: { readonly baseline: number; readonly candidate: number };
  /** How far noise moves the difference of the means in one direction, with a chance of `tail`. */
  noise(tail: number): number;
}

const OUTLIER_DEVIATIONS = 3;
/** Five runs can be close by luck, which must not make an outlier of an ordinary one. */
const LEAST_OUTLIER = Math.log(1.5);

const ascending = (values: readonly number[]): number[] => values.toSorted((a, b) => a - b);
const mean = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

export function median(values: readonly number[]): number {
  return mean(ascending(values).slice((values.length - 1) >> 1, (values.length >> 1) + 1));
}

function variance(values: readonly number[]): number {
  const centre = mean(values);
  return values.reduce((sum, value) => sum + (value - centre) ** 2, 0) / Math.max(1, values.length - 1);
}

/** Without the worst run in each five. A machine's hiccups only ever make a run worse. */
const core = (values: readonly number[]): number[] => ascending(values).slice(0, Math.ceil((values.length * 4) / 5));

export function shiftOf(baselineLogs: readonly number[], candidateLogs: readonly number[], mayTrim: boolean): Shift {
  const deviation = Math.sqrt((variance(core(baselineLogs)) + variance(core(candidateLogs))) / 2);
  const reach = mayTrim ? Math.max(OUTLIER_DEVIATIONS * deviation, LEAST_OUTLIER) : Infinity;
  const kept = (values: readonly number[]): number[] => {
    const usual = core(values);
    return ascending(values).filter((value, rank) => rank < usual.length || value - mean(usual) <= reach);
  };
  const [baseline, candidate] = [kept(baselineLogs), kept(candidateLogs)];
  const error = Math.sqrt(variance(baseline) / baseline.length + variance(candidate) / candidate.length);
  // Many runs on one side say little about the spread of the other.
  const degrees = Math.min(baseline.length + candidate.length - 2, 2 * Math.min(baseline.length, candidate.length) - 1);
  return {
    baseline: mean(baseline),
    candidate: mean(candidate),
    outliers: { baseline: baselineLogs.length - baseline.length, candidate: candidateLogs.length - candidate.length },
    noise: (tail) => criticalT(tail, Math.max(1, degrees)) * error,
  };
}
