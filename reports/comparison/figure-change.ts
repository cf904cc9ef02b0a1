/** Judges the change in one figure between two sets of runs. */

import { UsageError } from '../../contract/errors.ts';
import { type Declaration, isSuccessShare, type Unit } from '../../contract/figure-declaration.ts';
import { findFigure } from '../../contract/figure-path.ts';
import type { Verdict } from '../../contract/result.ts';
import { median, type Shift, shiftOf } from './shift.ts';

export const LEAST_RUNS = 3;

export interface Change {
  readonly verdict: Verdict;
  /** Why it is not a pass. */
  readonly reason?: string;
  /** The typical value of each side. */
  readonly baseline: number;
  readonly candidate: number;
  /** How many times worse the candidate is. Absent where a run had zero. */
  readonly ratio?: number;
  /** The ratios that noise leaves open, given enough runs to tell. */
  readonly range?: readonly [low: number, high: number] | undefined;
  readonly outliers?: Shift['outliers'];
}

export interface Strictness {
  readonly tolerance: number;
  /** The chance allowed of taking noise in this figure for a change. */
  readonly falseAlarm: number;
}

/** A difference below this is within the harness's own timers and polling, or a request or two of a small run. */
const GRAINS: Record<Unit, number> = { ms: 2, share: 0.002, bytes: 1000, count: 0 };

/** Multiples of the tolerated ratio. At a tolerance of 10% they come to 21%, 32% and 50% worse. */
const NOISE_ALLOWANCE = Math.log(1.1);
const FAR_BEYOND = Math.log(1.2);
const MUST_RULE_OUT = Math.log(1.5 / 1.1);
/** The chance of error allowed in the weaker tests, which ask only whether a change is likely. */
const LIKELY = 0.2;

export const isDefect = (path: string): boolean => findFigure(path).declaration.worse === 'any';

/** Throws a `UsageError` unless the path is a figure that can be better or worse. */
export function assertComparable(path: string): void {
  const { declaration, statistic } = findFigure(path);
  if (declaration.worse === 'neither' || statistic === 'count')
    throw new UsageError(`${path} cannot be compared: more of it is neither better nor worse.`);
}

/** Maps a figure to a logarithm that rises as it gets worse, and back. */
function scaleOf(
  declaration: Declaration,
  grain: number,
  values: readonly number[],
): Record<'toLog' | 'fromLog' | 'amount', (of: number) => number> {
  // A hit rate that falls from 99% to 95% is five times the load on the origin, so it is the misses that are compared.
  const amount = (value: number): number => (isSuccessShare(declaration) ? 1 - value : value);
  const sign = declaration.worse === 'less' && !isSuccessShare(declaration) ? -1 : 1;
  // Zero has no logarithm, so it is replaced by half of the least of 1, the grain and the amounts seen.
  const forZero = Math.min(...[1, grain, ...values.map(amount)].filter((value) => value > 0)) / 2;
  return {
    toLog: (value) => sign * Math.log(Math.max(amount(value), forZero)),
    fromLog: (log) => amount(Math.exp(sign * log)),
    amount,
  };
}

/** Judges a count of defects that was 0 in every baseline run, which leaves no noise to allow for and no ratio. */
function newDefect(candidate: readonly number[]): Pick<Change, 'verdict' | 'reason'> {
  const runs = candidate.filter((value) => value > 0).length;
  if (runs === 0) return { verdict: 'pass' };
  const reason = `was above zero in ${runs} of ${candidate.length} candidate runs, and in no baseline run.`;
  return { verdict: runs > candidate.length / 2 ? 'fail' : 'inconclusive', reason };
}

/** `limit` is the log of the ratio that is tolerated. */
function decide(
  shift: Shift,
  medianShift: number,
  limit: number,
  falseAlarm: number,
): Pick<Change, 'verdict' | 'reason'> {
  const worsening = shift.candidate - shift.baseline;
  const atLeast = worsening - shift.noise(falseAlarm);
  const isReal = atLeast > 0;
  const isFarBeyond = worsening > limit + FAR_BEYOND && worsening - shift.noise(LIKELY) > limit;
  if (atLeast > limit || (isReal && isFarBeyond))
    return { verdict: 'fail', reason: 'is worse by more than the tolerance.' };
  if (isReal && worsening > limit)
    return { verdict: 'inconclusive', reason: 'is worse, but perhaps by no more than the tolerance. Add runs.' };
  // The medians are asked too, since several slow baseline runs would pull its mean up and hide a regression.
  if (worsening > limit + Math.min(limit, NOISE_ALLOWANCE) || medianShift > limit + FAR_BEYOND)
    return { verdict: 'inconclusive', reason: 'looks worse, but noise could explain that. Add runs.' };
  if (worsening + shift.noise(LIKELY) > limit + MUST_RULE_OUT)
    return { verdict: 'inconclusive', reason: 'varies too much between runs to rule out a large regression.' };
  return { verdict: 'pass' };
}

export function changeOf(
  path: string,
  baseline: readonly number[],
  candidate: readonly number[],
  { tolerance, falseAlarm }: Strictness,
): Change {
  const { declaration, unit } = findFigure(path);
  const countsDefects = declaration.worse === 'any';
  const medians = { baseline: median(baseline), candidate: median(candidate) };
  if (countsDefects && baseline.every((value) => value === 0)) return { ...medians, ...newDefect(candidate) };

  const grain = GRAINS[unit];
  const { toLog, fromLog, amount } = scaleOf(declaration, grain, [...baseline, ...candidate]);
  const [before, after] = [baseline.map(toLog), candidate.map(toLog)];
  // A run with defects is a finding, never an outlier.
  const shift = shiftOf(before, after, !countsDefects);
  const limit = Math.log1p(Math.max(tolerance, grain / amount(fromLog(shift.baseline))));
  // However widely the baseline's runs are spread, there is nothing to rule out if no candidate run is worse than most.
  const isNoWorse = Math.max(...after) <= median(before);
  const decision = isNoWorse
    ? { verdict: 'pass' as const }
    : decide(shift, median(after) - median(before), limit, falseAlarm);
  const { outliers } = shift;
  if ([...baseline, ...candidate].some((value) => amount(value) <= 0)) return { ...medians, ...decision, outliers };

  const worsening = shift.candidate - shift.baseline;
  const noise = shift.noise(falseAlarm);
  const range = [Math.exp(worsening - noise), Math.exp(worsening + noise)] as const;
  return {
    ...decision,
    baseline: fromLog(shift.baseline),
    candidate: fromLog(shift.candidate),
    ratio: Math.exp(worsening),
    range: Math.min(baseline.length, candidate.length) < LEAST_RUNS ? undefined : range,
    outliers,
  };
}
