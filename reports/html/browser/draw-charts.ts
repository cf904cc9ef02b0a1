/// <reference lib="dom" />

/** The report's script. It draws each chart into its place, and ties their zooms together. */

import uPlot from 'uplot';
import type { Chart } from './chart-spec.ts';
import { charts, endSeconds, planChart } from './plan-charts.ts';
import { makeReadable } from './read-values.ts';

const timePlots: uPlot[] = [];
const LEGEND: uPlot.Legend = {
  markers: { dash: (plot, index) => (plot.series[index]?.dash?.length ? 'dotted' : 'solid') },
};

function shareZoom(source: uPlot, scale: string): void {
  const { min = 0, max = endSeconds } = source.scales.x ?? {};
  if (scale !== 'x') return;
  for (const plot of timePlots)
    if (plot.scales.x?.min !== min || plot.scales.x.max !== max) plot.setScale('x', { min, max });
}

function draw(chart: Chart, place: HTMLElement): void {
  const { options, values } = planChart(chart);
  const plot = new uPlot({ ...options, legend: LEGEND, width: place.clientWidth }, values, place);
  if (chart.kind !== 'curve') {
    timePlots.push(plot);
    plot.hooks.setScale = [shareZoom];
  }
  makeReadable(plot, place);
  new ResizeObserver(() => {
    if (place.clientWidth !== plot.width) plot.setSize({ width: place.clientWidth, height: options.height });
  }).observe(place);
}

for (const [index, place] of document.querySelectorAll<HTMLElement>('.plot').entries()) {
  const chart = charts[index];
  if (chart !== undefined) draw(chart, place);
}
