/** Charts that lay the candidate's runs over the baseline's. */

import type { Unit } from '../../contract/figure-declaration.ts';
import type { Result } from '../../contract/result.ts';
import type { Series, TimeAxis } from '../html/browser/chart-spec.ts';
import { COLOURS, type Panel } from '../html/chart-blocks.ts';
import { SCALE_NOTES, scaleOf } from '../html/line-panel.ts';
import { stepsPerPoint, timeAxis, worstOfEachPoint } from '../html/thinned-timeline.ts';
import { percentileCurves } from '../percentile-curves.ts';
import type { StepReader } from '../timeline-columns.ts';
import { type Sides, subjectOf } from './compare.ts';
import { median } from './shift.ts';

type Values = readonly (number | null)[];

export const SIDES = [
  ['baseline', 'Baseline', COLOURS.blue],
  ['candidate', 'Candidate', COLOURS.amber],
] as const;

/** For each side, the median of its runs at each point, and dashed, the worst of them. */
function overlay(sides: Sides, length: number, valuesOf: (result: Result) => Values, worst: typeof Math.max): Series[] {
  return SIDES.flatMap(([side, label, colour]) => {
    const runs = sides[side].map(({ result }) => valuesOf(result));
    const across = (pick: (values: number[]) => number): Values =>
      Array.from({ length }, (_, index) => {
        const values = runs.flatMap((run) => run[index] ?? []);
        return values.length > 0 ? pick(values) : null;
      });
    const worstOfAll = { label: `Worst ${side}`, colour, isDashed: true, values: across((values) => worst(...values)) };
    return [{ label, colour, values: across(median) }, ...(runs.length > 1 ? [worstOfAll] : [])];
  });
}

/** Runs differ in how long they drain, so the longest sets the axis. */
function longestOf(sides: Sides): Result {
  const results = [...sides.baseline, ...sides.candidate].map(({ result }) => result);
  return results.reduce((a, b) => (b.timeline.points.length > a.timeline.points.length ? b : a), subjectOf(sides));
}

/** Faults come at the same times in every run, but each recovers in its own time. */
export function overlayAxis(sides: Sides): TimeAxis {
  const axis = timeAxis(longestOf(sides));
  return { ...axis, spans: axis.spans.filter(({ kind }) => kind !== 'recovery') };
}

/** A figure that no run had, or that was always zero, gets no chart. */
export function timeOverlays(sides: Sides): Panel[] {
  const longest = longestOf(sides);
  const { steps } = timeAxis(longest);
  const perSecond = 1000 / longest.timeline.step;
  const panel = (title: string, note: string, unit: Unit, read: StepReader, worst = Math.max): Panel[] => {
    const series = overlay(
      sides,
      steps,
      (result) => worstOfEachPoint(result, read, worst, stepsPerPoint(longest)),
      worst,
    );
    if (!series.some(({ values }) => values.some(Boolean))) return [];
    const scale = scaleOf(unit, series, []);
    return [{ title, note: note + SCALE_NOTES[scale], chart: { kind: 'lines', unit, scale, series, limits: [] } }];
  };
  return [
    ...panel('Viewers', 'connected', 'count', (point) => point.viewers, Math.min),
    ...panel('Delivery age p50', 'in each step', 'ms', (point) => point.deliveryAge.p50),
    ...panel('Delivery age p99', 'in each step', 'ms', (point) => point.deliveryAge.p99),
    ...panel('Lost deliveries', 'a second', 'count', (point) => point.lost * perSecond),
    ...panel('Join time p99', 'in each step', 'ms', (point) => point.joinTimeP99),
    ...panel(
      'Snapshot hit rate',
      'requests that spared the origin',
      'share',
      (point) => point.snapshots.hitRate,
      Math.min,
    ),
    ...Object.keys(longest.requests).flatMap((name) =>
      panel(`Latency of ${name} requests`, 'p99', 'ms', (point) => point.requests?.[name]?.p99 ?? null),
    ),
    ...panel('Generator lag', 'how late the harness itself was', 'ms', (point) => point.generatorLag),
  ];
}

export function curveOverlays(sides: Sides): Panel[] {
  const decoded = new Map(
    [...sides.baseline, ...sides.candidate].map(({ result }) => [result, percentileCurves(result)]),
  );
  return ['Delivery age', 'Join time'].flatMap((title): Panel[] => {
    const valuesOf = (result: Result): Values =>
      decoded.get(result)?.curves.find(({ label }) => label === title)?.valuesMs ?? [];
    const length = Math.max(
      ...[...decoded.keys()].map((result) => valuesOf(result).findLastIndex((ms) => ms !== null) + 1),
    );
    const nines = [...decoded.values()].find((curves) => curves.nines.length >= length)?.nines.slice(0, length) ?? [];
    // A run's curve ends at its worst. Left to end there, the runs that remain could make the median fall.
    const extended = (result: Result): Values => {
      const values = valuesOf(result);
      const worst = values.findLast((ms) => ms !== null) ?? null;
      return nines.map((_, index) => values[index] ?? worst);
    };
    const series = overlay(sides, length, extended, Math.max);
    return length > 0 ? [{ title, note: 'by percentile', chart: { kind: 'curve', nines, series } }] : [];
  });
}
