/** Makes a chart over time from the steps of a run's timeline. */

import type { Unit } from '../../contract/figure-declaration.ts';
import type { Figure } from '../../contract/figure-path.ts';
import type { Result } from '../../contract/result.ts';
import type { BudgetRow } from '../budget-rows.ts';
import type { StepReader } from '../timeline-columns.ts';
import type { Limit, LineChart, Series } from './browser/chart-spec.ts';
import { colourAt, type Panel } from './chart-blocks.ts';
import { limitOf } from './limits.ts';
import { worstOfEachPoint } from './thinned-timeline.ts';

export type Line = readonly [label: string, read: StepReader, colour?: string];

export interface LineSpec {
  readonly title: string;
  readonly note: string;
  readonly kind: LineChart['kind'];
  readonly unit: Unit;
  /** There are none where the run gave no way to measure it. */
  readonly lines: readonly Line[];
  /** Matches the names of the figures that this is the chart of. */
  readonly follows?: RegExp;
  /** Narrows those figures, for a chart of only some viewers. */
  readonly only?: (figure: Figure) => boolean;
}

export const RATES = { note: 'a second', kind: 'bars', unit: 'count' } as const;
export const TIMES = { kind: 'lines', unit: 'ms' } as const;
export const SHARES = { kind: 'lines', unit: 'share' } as const;

/** How many times the median the highest time may be, before the rest would lie flat on an even scale. */
const MOST_SPREAD = 15;
export const SCALE_NOTES = { linear: '', log: '; on a logarithmic axis', nines: '; the axis is stretched near 100%' };

export function scaleOf(unit: Unit, series: readonly Series[], limits: readonly Limit[]): LineChart['scale'] {
  if (unit !== 'ms') return unit === 'share' ? 'nines' : 'linear';
  const times = series.flatMap(({ values }) => values.filter((value) => value !== null)).sort((a, b) => a - b);
  const highest = Math.max(times.at(-1) ?? 0, ...limits.map(({ value }) => value));
  return highest > MOST_SPREAD * (times[times.length >> 1] ?? 0) ? 'log' : 'linear';
}

/** A budget gets a line if it is on the very quantity that is drawn. A total for the run is no limit for a step. */
function hasLine(result: Result, { verdict, figure, rule }: BudgetRow, { unit, only }: LineSpec): boolean {
  if (verdict === null || rule.unit !== unit || /growth/i.test(figure.name)) return false;
  const { section, name } = figure;
  const isOfAll =
    (section !== 'groups' && section !== 'gateways' && section !== 'addresses') ||
    Object.keys(result[section]).length === 1;
  return (isOfAll || only !== undefined) && (unit !== 'count' || /^viewers\.peak|^components/.test(name));
}

export function linePanel(result: Result, budgets: readonly BudgetRow[], spec: LineSpec): Panel {
  const { title, note, kind, unit, lines } = spec;
  const follows: Panel['follows'] = (figure) =>
    (spec.follows?.test(figure.name) ?? false) && (spec.only?.(figure) ?? true);
  const series = lines.map(([label, read, colour], index) => ({
    label,
    values: worstOfEachPoint(result, read, unit === 'share' ? Math.min : Math.max),
    colour: colour ?? colourAt(index),
  }));
  if (series.length === 0) return { title, note, chart: 'This run gave no way to measure it.' };
  const isShown = (value: number | null): boolean => value !== null && (kind !== 'bars' || value > 0);
  if (!series.some(({ values }) => values.some(isShown)))
    return { title, note, chart: kind === 'bars' ? 'None.' : 'No samples.' };
  const limits = budgets
    .filter((row) => follows(row.figure) && hasLine(result, row, spec))
    .map((row) => limitOf(result, row));
  const scale = scaleOf(unit, series, limits);
  return { title, note: note + SCALE_NOTES[scale], follows, chart: { kind, unit, scale, series, limits } };
}
