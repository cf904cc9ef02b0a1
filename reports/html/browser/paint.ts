/** What is painted on a chart besides its series. The colours suit light, dark and paper, so nothing is drawn again. */

import type uPlot from 'uplot';
import type { HeatChart, TimeAxis } from './chart-spec.ts';

const MARK_COLOUR = '#a970d8';
const FAULT_COLOUR = '#e5534b';

const xOf = (plot: uPlot, seconds: number): number => plot.valToPos(seconds, 'x', true);

function clipped(plot: uPlot, topMargin: number, paint: (context: CanvasRenderingContext2D) => void): void {
  const { ctx, bbox } = plot;
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top - topMargin, bbox.width, bbox.height + topMargin);
  ctx.clip();
  paint(ctx);
  ctx.restore();
}

/** Shades each fault and rules each tagged event. Labels go above the plot, and one that would overlap is left out. */
export function paintEvents(plot: uPlot, { marks, faults }: TimeAxis): void {
  const { top, height, left, width } = plot.bbox;
  const pixel = devicePixelRatio;
  clipped(plot, top, (context) => {
    const taken: [number, number][] = [];
    const label = (text: string, x: number): void => {
      if (x < left || x > left + width) return;
      const span = context.measureText(text).width + 6 * pixel;
      const from = Math.max(left, Math.min(x, left + width - span));
      if (taken.some(([start, end]) => from < end && from + span > start)) return;
      taken.push([from, from + span]);
      context.fillText(text, from, top - 4 * pixel);
    };
    context.font = `600 ${11 * pixel}px system-ui, sans-serif`;
    context.textAlign = 'left';
    context.textBaseline = 'bottom';
    for (const fault of faults) {
      const x = xOf(plot, fault.from);
      context.fillStyle = `${FAULT_COLOUR}26`;
      context.fillRect(x, top, xOf(plot, fault.until) - x, height);
      context.fillStyle = FAULT_COLOUR;
      context.fillRect(x, top, pixel, height);
      label(fault.label, x);
    }
    // Many full rules would hide the data, so they shrink to ticks.
    const shown = marks.filter(({ at }) => xOf(plot, at) >= left && xOf(plot, at) <= left + width);
    const isCrowded = shown.length > width / (40 * pixel);
    context.fillStyle = MARK_COLOUR;
    for (const mark of shown) {
      const x = Math.round(xOf(plot, mark.at));
      for (let y = 0; y < (isCrowded ? 1 : height); y += 7 * pixel) context.fillRect(x, top + y, pixel, 4 * pixel);
      if (!isCrowded || mark === shown[0]) label(mark.label, x);
    }
  });
}

/** Strength follows the logarithm of the count, so that a few slow deliveries show beside a million fast ones. */
export function paintHeat(plot: uPlot, { counts }: HeatChart, { stepSeconds }: TimeAxis): void {
  const most = Math.max(1, ...counts.map((column) => Math.max(0, ...column)));
  clipped(plot, 0, (context) => {
    for (const [step, column] of counts.entries()) {
      const [from = 0, until = 0] = [step, step + 1].map((edge) => Math.round(xOf(plot, edge * stepSeconds)));
      for (const [row, count] of column.entries()) {
        // A step narrower than a pixel shares the next one's, and painting both would make a stripe.
        if (count === 0 || (from === until && counts[step + 1]?.[row])) continue;
        const [bottom = 0, top = 0] = [row, row + 1].map((edge) => Math.round(plot.valToPos(edge, 'y', true)));
        context.fillStyle = `rgb(47 129 230 / ${0.12 + 0.88 * (Math.log1p(count) / Math.log1p(most)) ** 2})`;
        context.fillRect(from, top, Math.max(1, until - from), bottom - top);
      }
    }
  });
}
