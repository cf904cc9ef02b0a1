/// <reference lib="dom" />

/** Turns each kind of chart into uPlot's options and data. */

import uPlot from 'uplot';
import { formatCount, formatFigure, formatMs } from '../../../contract/format.ts';
import type { Chart, ChartData, CurveChart, HeatChart, LineChart, Series } from './chart-spec.ts';
import { LANE_HEIGHT, paintEvents, paintHeat, paintLanes, paintLimits } from './paint.ts';
import { yScaleOf } from './y-scales.ts';

interface Plan {
  readonly options: Omit<uPlot.Options, 'width'>;
  readonly values: uPlot.AlignedData;
}

export const { time, charts }: ChartData = JSON.parse(document.getElementById('chart-data')?.textContent ?? '');
const TICK_SECONDS = [0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400, 21_600, 86_400];
/** More would be too thin to see, so they are drawn as a line. */
const MOST_BARS = 100;
export const endSeconds = time.steps * time.stepSeconds;
/** Each point stands in the middle of its step. */
const middles = Array.from({ length: time.steps }, (_, step) => (step + 0.5) * time.stepSeconds);
const Y_AXIS_WIDTH = 58;
/** An axis is drawn only for a scale that some series uses. */
const UNSEEN: uPlot.Series = { class: 'unlisted', paths: () => null, points: { show: false }, value: () => '' };
const percent = new Intl.NumberFormat('en-US', { style: 'percent', maximumFractionDigits: 5 });
const compact = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 });

function clockText(seconds: number): string {
  if (endSeconds <= 180) return `${formatCount(seconds)} s`;
  const parts = { h: Math.floor(seconds / 3600), min: Math.floor((seconds % 3600) / 60), s: Math.floor(seconds % 60) };
  return (
    Object.entries(parts)
      .flatMap(([unit, count]) => (count > 0 ? `${count} ${unit}` : []))
      .join(' ') || '0 s'
  );
}

function axis(text: (value: number) => string, more: uPlot.Axis): uPlot.Axis {
  return {
    stroke: '#7d8794',
    font: '11px system-ui, sans-serif',
    grid: { stroke: '#8b95a326', width: 1 },
    ticks: { show: false },
    values: (_, splits) => splits.map((split) => (split === null ? '' : text(split))),
    ...more,
  };
}

/** The legend reads the series' own values, since those that are drawn may be on another scale. */
function lineOf({ label, colour, values, isDashed }: Series, format: (value: number) => string): uPlot.Series {
  const textAt = (index: number | null): string => {
    const value = values[index ?? -1] ?? null;
    return value === null ? '' : format(value);
  };
  const dash = isDashed ? [5 * devicePixelRatio, 3 * devicePixelRatio] : [];
  return { label, stroke: colour, width: 1.75, dash, value: (_, __, ___, index) => textAt(index) };
}

/** The step's times, and a line for each thing that was going on in it. */
function stepText(middle: number): string {
  const [from, until] = [middle - time.stepSeconds / 2, middle + time.stepSeconds / 2];
  const spans = time.spans.filter((span) => span.from < until && (span.until > from || span.from >= from));
  const marks = time.marks.filter(({ at }) => at >= from && at < until);
  return [`${clockText(from)} to ${clockText(until)}`, ...new Set([...spans, ...marks].map(({ label }) => label))].join(
    '\n',
  );
}

function overTime(
  y: uPlot.Scale,
  yAxis: uPlot.Axis,
  series: uPlot.Series[],
  under: (plot: uPlot) => void,
): Plan['options'] {
  const isWhole = (min: number, max: number): boolean =>
    max - min >= endSeconds - time.stepSeconds * 1.001 || time.steps === 1;
  return {
    height: 170,
    padding: [18, 14, 0, 0],
    cursor: { y: false, sync: { key: 'time', setSeries: false } },
    scales: { x: { time: false, range: (_, min, max) => (isWhole(min, max) ? [0, endSeconds] : [min, max]) }, y },
    axes: [axis(clockText, { size: 24, space: endSeconds <= 180 ? 56 : 90, incrs: TICK_SECONDS }), yAxis],
    series: [{ label: '', value: (_, middle) => (middle === null ? '' : stepText(middle)) }, ...series],
    hooks: { drawAxes: [under] },
  };
}

/** The bars of one step stand side by side. */
function barsOf(colour: string, place: number, places: number): uPlot.Series {
  const width = (0.8 * time.stepSeconds) / places;
  const lefts = middles.map((middle) => middle - 0.4 * time.stepSeconds + place * width);
  const paths = uPlot.paths.bars?.({
    disp: { x0: { unit: 1, values: () => lefts }, size: { unit: 1, values: () => [width] } },
  });
  return { paths, fill: `${colour}cc`, width: 0, points: { show: false } };
}

function planLines(chart: LineChart): Plan {
  const { kind, unit, series, limits } = chart;
  const format = (value: number): string => formatFigure(value, unit);
  const barred = series.filter(({ values }) => kind === 'bars' && time.steps <= MOST_BARS && values.some(Boolean));
  const look = (one: Series): uPlot.Series => {
    const { colour, values } = one;
    if (barred.includes(one)) return barsOf(colour, barred.indexOf(one), barred.length);
    if (kind === 'bars' && !values.some(Boolean)) return { paths: () => null, points: { show: false } };
    // A line cannot show a value with no neighbour, so that one gets a dot.
    const isAlone = (index: number): boolean => (values[index - 1] ?? values[index + 1] ?? null) === null;
    const alone = values.flatMap((value, index) => (value !== null && isAlone(index) ? index : []));
    const points = { show: alone.length > 0, filter: alone, size: 5, fill: colour };
    return kind === 'lines' ? { points } : { fill: `${colour}22`, points };
  };
  const { place, valueAt, range, ticks } = yScaleOf(chart);
  const tickFormat = { count: compact.format, share: percent.format, ms: formatMs, bytes: format }[unit];
  const yAxis = axis((at) => tickFormat(valueAt(at)), {
    size: Y_AXIS_WIDTH,
    space: 26,
    ...(ticks && { splits: ticks }),
  });
  const lines = series.map((one) => ({ ...lineOf(one, format), ...look(one) }));
  const options = overTime({ range }, yAxis, lines, (plot) => {
    paintEvents(plot, time);
    paintLimits(plot, limits, place);
  });
  return {
    options,
    values: [middles, ...series.map(({ values }) => values.map((value) => (value === null ? null : place(value))))],
  };
}

function planHeat(chart: HeatChart): Plan {
  const { edgesMs, counts } = chart;
  const edgeText = (row: number): string => (row === 0 ? '' : formatMs(edgesMs[row - 1] ?? null));
  const yAxis = axis(edgeText, { size: Y_AXIS_WIDTH, space: 16, incrs: [1, 2, 3, 6, 12] });
  const totals = counts.map((column) => column.reduce((sum, count) => sum + count, 0));
  const total = lineOf({ label: 'Deliveries', colour: '#2f81e6', values: totals }, formatCount);
  const options = overTime(
    { range: [0, edgesMs.length] },
    yAxis,
    [{ ...UNSEEN, ...total, class: 'u-series' }],
    (plot) => {
      paintEvents(plot, time);
      paintHeat(plot, chart, time);
    },
  );
  return { options, values: [middles, totals.map(() => null)] };
}

function planCurve({ nines, series }: CurveChart): Plan {
  const percentile = (nine: number): string => `${Number((100 - 10 ** (2 - nine)).toFixed(Math.ceil(nine)))}%`;
  const options: Plan['options'] = {
    height: 280,
    padding: [12, 24, 0, 0],
    cursor: { y: false },
    scales: { x: { time: false }, y: { range: (_, __, max) => [0, max * 1.08 || 1] } },
    axes: [axis(percentile, { size: 24, space: 56, incrs: [1, 2, 3] }), axis(formatMs, { size: Y_AXIS_WIDTH })],
    series: [
      { label: '', value: (_, nine) => (nine === null ? '' : percentile(nine)) },
      ...series.map((one) => ({ ...lineOf(one, formatMs), points: { show: false } })),
    ],
  };
  return { options, values: [[...nines], ...series.map(({ values }) => [...values])] };
}

function planLanes(): Plan {
  const lanes = Math.max(...time.spans.map(({ lane }) => lane)) + 1;
  const yAxis = axis(() => '', { size: Y_AXIS_WIDTH, grid: { show: false } });
  const options = overTime({ range: [0, 1] }, yAxis, [UNSEEN], (plot) => paintLanes(plot, time));
  return {
    options: { ...options, height: lanes * LANE_HEIGHT + 24, padding: [0, 14, 0, 0] },
    values: [middles, middles.map(() => null)],
  };
}

export function planChart(chart: Chart): Plan {
  if (chart.kind === 'curve') return planCurve(chart);
  return chart.kind === 'lanes' ? planLanes() : chart.kind === 'heat' ? planHeat(chart) : planLines(chart);
}
