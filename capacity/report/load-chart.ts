/** A figure against the load on one gateway. It is laid out in percentages, so its text keeps its size at any width. */

import type { Unit } from '../../contract/figure-declaration.ts';
import { formatCount, formatFigure } from '../../contract/format.ts';
import { table } from '../../reports/html/blocks.ts';
import { type Content, type Markup, markup } from '../../reports/markup.ts';
import type { Range } from '../capacity-schema.ts';

export interface ChartPoint {
  readonly load: number;
  readonly value: number;
}

export interface LoadChart {
  readonly title: string;
  readonly unit: Unit;
  /** What the horizontal axis counts. */
  readonly loadName: string;
  readonly isBinding: boolean;
  readonly trials: readonly (ChartPoint & { readonly held: boolean })[];
  readonly modelled: readonly ChartPoint[];
  /** A line that the figure must not cross. */
  readonly budget: { readonly name: string; readonly value: number } | undefined;
  /** The most load that a gateway may have. */
  readonly limit: { readonly load: number; readonly range: Range | undefined } | undefined;
}

/** `at` gives a percentage. */
interface Axis {
  readonly ticks: readonly number[];
  at(value: number): number;
}

/** More labels than this would touch on a phone. */
const MOST_TICKS = 6;
const ROUND_STEPS = Array.from({ length: 19 }, (_, power) =>
  [1, 2, 5].map((step) => Number(`${step}e${power - 3}`)),
).flat();
const compact = new Intl.NumberFormat('en-US', { notation: 'compact' });
const percent = (value: number): string => `${value.toFixed(2)}%`;

/** A plan may lie a hundred times further out than the trials. */
function logAxis(values: readonly number[]): Axis {
  const low = ROUND_STEPS.findLast((step) => step < Math.min(...values) / 1.05) ?? 1e-3;
  const high = ROUND_STEPS.find((step) => step > Math.max(...values) * 1.05) ?? 1e16;
  const steps = ROUND_STEPS.filter((step) => step >= low && step <= high);
  const decades = steps.filter((step) => ROUND_STEPS.indexOf(step) % 3 === 0);
  const every = Math.ceil(decades.length / MOST_TICKS);
  return {
    ticks: steps.length <= MOST_TICKS ? steps : decades.filter((_, index) => index % every === 0),
    at: (value) => (100 * Math.log(Math.max(low, value) / low)) / Math.log(high / low),
  };
}

function linearAxis(values: readonly number[]): Axis {
  // A value that only grazes a round number does not earn another step.
  const most = Math.max(...values) / 1.01 || 1;
  const step = ROUND_STEPS.find((one) => one * (MOST_TICKS - 1) >= most) ?? most;
  const count = Math.ceil(most / step);
  return {
    ticks: Array.from({ length: count + 1 }, (_, index) => index * step),
    at: (value) => (100 * value) / (count * step),
  };
}

function plot({ title, unit, loadName, trials, modelled, budget, limit }: LoadChart): Markup {
  const points = [...trials, ...modelled];
  const { low, high } = limit?.range ?? { low: 0, high: 0 };
  const x = logAxis([...points.map(({ load }) => load), limit?.load ?? 0, low, high].filter((load) => load > 0));
  const values = [...points, ...(budget ? [budget] : [])].map(({ value }) => value);
  const y = unit === 'ms' ? logAxis(values.filter((value) => value > 0)) : linearAxis(values);
  const xOf = (load: number): string => percent(x.at(load));
  const yOf = (value: number): string => percent(100 - y.at(value));
  const across = (kind: string, value: number): Markup =>
    markup`<line class="${kind}" x2="100%" y1="${yOf(value)}" y2="${yOf(value)}"/>`;
  const down = (kind: string, load: number): Markup =>
    markup`<line class="${kind}" x1="${xOf(load)}" x2="${xOf(load)}" y2="100%"/>`;
  const line = modelled
    .map(({ load, value }) => `${x.at(load).toFixed(2)},${(100 - y.at(value)).toFixed(2)}`)
    .join(' ');
  const parts = [
    low < high && markup`<rect class="band" x="${xOf(low)}" width="${percent(x.at(high) - x.at(low))}" height="100%"/>`,
    y.ticks.map(
      (value) =>
        markup`${across('grid', value)}<text class="end" dx="-6" y="${yOf(value)}" dy="4">${unit === 'count' ? compact.format(value) : formatFigure(value, unit)}</text>`,
    ),
    x.ticks.map(
      (load) =>
        markup`${down('grid', load)}<text class="middle" x="${xOf(load)}" y="100%" dy="16">${compact.format(load)}</text>`,
    ),
    markup`<text class="middle" x="50%" y="100%" dy="33">${loadName}</text>`,
    budget &&
      markup`${across('budget', budget.value)}<text class="budget" dx="4" y="${yOf(budget.value)}" dy="${(modelled[0]?.value ?? 0) > budget.value ? 14 : -5}">${budget.name} ${formatFigure(budget.value, unit)}</text>`,
    limit &&
      markup`${down('limit', limit.load)}<text class="limit ${x.at(limit.load) > 50 ? 'end' : 'middle'}" x="${xOf(limit.load)}" dx="8" dy="-6">limit ${formatCount(Math.round(limit.load))}</text>`,
    markup`<svg viewBox="0 0 100 100" preserveAspectRatio="none"><polyline points="${line}"/></svg>`,
    trials.map(
      ({ load, value, held }) =>
        markup`<circle class="${held ? 'held' : 'missed'}" cx="${xOf(load)}" cy="${yOf(value)}" r="4"/>`,
    ),
  ];
  return markup`<div class="frame"><svg role="img" aria-label="Chart: ${title} against ${loadName}">${parts}</svg></div>`;
}

export function loadChart(chart: LoadChart): Content {
  const { title, unit, loadName, isBinding, trials, modelled, limit } = chart;
  if (trials.length + modelled.length === 0) return false;
  const rows = [
    ...trials.map((point) => ({ ...point, source: point.held ? 'a trial that passed' : 'a trial that did not pass' })),
    ...modelled.map((point) => ({ ...point, source: 'the model' })),
  ]
    .sort((a, b) => a.load - b.load)
    .map(({ load, value, source }) => [formatCount(Math.round(load)), formatFigure(value, unit), source]);
  const key = [
    trials.some(({ held }) => held) && markup`<span><i>●</i> measured</span>`,
    trials.some(({ held }) => !held) && markup`<span><i>○</i> did not pass</span>`,
    modelled.length > 0 && markup`<span><i>╍╍</i> modelled</span>`,
    limit?.range && limit.range.low < limit.range.high && markup`<span><i class="band">■</i> the limit's range</span>`,
  ];
  return markup`<figure class="card load-chart"><figcaption><b>${title}</b>${isBinding && markup`<span class="badge planned">sets the limit</span>`}</figcaption>${plot(chart)}<p class="key">${key}</p><details><summary>The values</summary>${table([loadName, title, 'From'], rows)}</details></figure>`;
}
