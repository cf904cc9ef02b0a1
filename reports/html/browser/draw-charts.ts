/// <reference lib="dom" />

/** The report's script. It draws each chart into its place, and ties their cursors and zooms together. */

import uPlot from 'uplot';
import { formatCount, formatFigure, formatMs } from '../../../contract/format.ts';
import type { Chart, ChartData, CurveChart, HeatChart, LineChart, Series } from './chart-spec.ts';
import { paintEvents, paintHeat } from './paint.ts';

interface Plan {
  readonly options: Omit<uPlot.Options, 'width'>;
  readonly values: uPlot.AlignedData;
}

const { time, charts }: ChartData = JSON.parse(document.getElementById('chart-data')?.textContent ?? '');
const TICK_SECONDS = [0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400, 21_600, 86_400];
/** More would be too thin to see, so they are drawn as a line. */
const MOST_BARS = 100;
const endSeconds = time.steps * time.stepSeconds;
/** Each point stands in the middle of its step. */
const middles = Array.from({ length: time.steps }, (_, step) => (step + 0.5) * time.stepSeconds);
const timePlots: uPlot[] = [];
const compact = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 });

function clockText(seconds: number): string {
  if (endSeconds <= 180) return `${formatCount(seconds)} s`;
  const parts = { h: Math.floor(seconds / 3600), m: Math.floor((seconds % 3600) / 60), s: Math.floor(seconds % 60) };
  return (
    Object.entries(parts)
      .flatMap(([unit, count]) => (count > 0 ? count + unit : []))
      .join(' ') || '0'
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

function lineOf({ label, colour }: Series, format: (value: number) => string): uPlot.Series {
  return { label, stroke: colour, width: 1.75, value: (_, value) => (value === null ? '' : format(value)) };
}

function shareZoom(source: uPlot, scale: string): void {
  const { min = 0, max = endSeconds } = source.scales.x ?? {};
  if (scale !== 'x') return;
  for (const plot of timePlots)
    if (plot.scales.x?.min !== min || plot.scales.x.max !== max) plot.setScale('x', { min, max });
}

function overTime(
  y: uPlot.Scale,
  yAxis: uPlot.Axis,
  series: uPlot.Series[],
  under?: (plot: uPlot) => void,
): Plan['options'] {
  const stepText = (middle: number): string =>
    `${clockText(middle - time.stepSeconds / 2)} to ${clockText(middle + time.stepSeconds / 2)}`;
  const isWhole = (min: number, max: number): boolean =>
    max - min >= endSeconds - time.stepSeconds * 1.001 || time.steps === 1;
  return {
    height: 160,
    padding: [18, 14, 0, 0],
    cursor: { y: false, sync: { key: 'time', setSeries: false } },
    scales: { x: { time: false, range: (_, min, max) => (isWhole(min, max) ? [0, endSeconds] : [min, max]) }, y },
    axes: [axis(clockText, { size: 24, space: 70, incrs: TICK_SECONDS }), yAxis],
    series: [{ label: '', value: (_, middle) => (middle === null ? '' : stepText(middle)) }, ...series],
    hooks: { drawAxes: [(plot) => paintEvents(plot, time), ...(under ? [under] : [])], setScale: [shareZoom] },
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

function planLines({ kind, unit, series }: LineChart): Plan {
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
  const y: uPlot.Scale = { range: (_, __, max) => [0, unit === 'share' ? 1 : max * 1.08 || 1] };
  const yAxis = axis(unit === 'count' ? compact.format : format, { size: 58, space: 26 });
  const lines = series.map((one) => ({ ...lineOf(one, format), ...look(one) }));
  return { options: overTime(y, yAxis, lines), values: [middles, ...series.map(({ values }) => [...values])] };
}

function planHeat(chart: HeatChart): Plan {
  const { edgesMs, counts } = chart;
  const edgeText = (row: number): string => (row === 0 ? '' : formatMs(edgesMs[row - 1] ?? null));
  const yAxis = axis(edgeText, { size: 58, space: 16, incrs: [1, 2, 3, 6, 12] });
  const total = lineOf({ label: 'Deliveries', colour: '#2f81e6', values: [] }, formatCount);
  const unseen = { ...total, scale: 'total', paths: () => null, points: { show: false } };
  const options = overTime({ range: [0, edgesMs.length] }, yAxis, [unseen], (plot) => paintHeat(plot, chart, time));
  const totals = counts.map((column) => column.reduce((sum, count) => sum + count, 0));
  // An axis is drawn only for a scale that some series uses.
  const rows = { ...unseen, scale: 'y', class: 'unlisted' };
  return {
    options: { ...options, cursor: { ...options.cursor, points: { show: false } }, series: [...options.series, rows] },
    values: [middles, totals, totals.map(() => 0)],
  };
}

function planCurve({ nines, series }: CurveChart): Plan {
  const percentile = (nine: number): string => `${Number((100 - 10 ** (2 - nine)).toFixed(Math.ceil(nine)))}%`;
  const options: Plan['options'] = {
    height: 280,
    padding: [12, 24, 0, 0],
    cursor: { y: false },
    scales: { x: { time: false }, y: { range: (_, __, max) => [0, max * 1.08 || 1] } },
    axes: [axis(percentile, { size: 24, space: 56, incrs: [1, 2, 3] }), axis(formatMs, { size: 58 })],
    series: [
      { label: '', value: (_, nine) => (nine === null ? '' : percentile(nine)) },
      ...series.map((one) => ({ ...lineOf(one, formatMs), points: { show: false } })),
    ],
  };
  return { options, values: [[...nines], ...series.map(({ values }) => [...values])] };
}

function draw(chart: Chart, place: HTMLElement): void {
  const { options, values } =
    chart.kind === 'curve' ? planCurve(chart) : chart.kind === 'heat' ? planHeat(chart) : planLines(chart);
  const plot = new uPlot({ ...options, width: place.clientWidth }, values, place);
  if (chart.kind !== 'curve') timePlots.push(plot);
  new ResizeObserver(() => {
    if (place.clientWidth !== plot.width) plot.setSize({ width: place.clientWidth, height: options.height });
  }).observe(place);
}

for (const [index, place] of document.querySelectorAll<HTMLElement>('.plot').entries()) {
  const chart = charts[index];
  if (chart !== undefined) draw(chart, place);
}
