/** What is painted on a chart besides its series. The colours suit light, dark and paper, so nothing is drawn again. */

import type uPlot from 'uplot';
import type { HeatChart, Limit, Span, TimeAxis } from './chart-spec.ts';

const MARK_COLOUR = '#a970d8';
const LIMIT_COLOUR = '#2f9457';
const SPAN_COLOURS: Record<Span['kind'], string> = {
  fault: '#e5534b',
  recovery: '#bd7d0b',
  link: '#cf5aa3',
  flap: '#cf5aa3',
  window: '#7d8794',
};
export const LANE_HEIGHT = 26;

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

/** Writes a label with its foot at `y`, as far left between `from` and `until` as there is room. */
type Labeller = (text: string, from: number, until: number, y: number) => void;

/**
 * A label whose beginning is out of view moves into view, and one that finds no room is left out. One that is cut in
 * clears what is behind it.
 */
function labellerOf({ bbox: { left, width } }: uPlot, context: CanvasRenderingContext2D, isCutIn = false): Labeller {
  const taken: { from: number; until: number; y: number }[] = [];
  context.font = `600 ${11 * devicePixelRatio}px system-ui, sans-serif`;
  context.textAlign = 'left';
  context.textBaseline = 'bottom';
  return (text, from, until, y) => {
    if (until < left || from > left + width) return;
    const size = context.measureText(text).width + 8 * devicePixelRatio;
    const beside = taken.filter((other) => Math.abs(other.y - y) < 12 * devicePixelRatio);
    const first = Math.max(left, Math.min(from, left + width - size));
    const last = Math.min(until, left + width - size);
    const x = [first, ...beside.map((other) => other.until).filter((end) => end > first && end <= last)].find((start) =>
      beside.every((other) => start >= other.until || start + size <= other.from),
    );
    if (x === undefined) return;
    taken.push({ from: x, until: x + size, y });
    if (isCutIn)
      context.clearRect(
        x - 3 * devicePixelRatio,
        y - 12 * devicePixelRatio,
        size - 2 * devicePixelRatio,
        12 * devicePixelRatio,
      );
    context.fillText(text, x, y, width);
  };
}

/** Shades each span and rules each tagged event, with their labels above the plot. */
export function paintEvents(plot: uPlot, { marks, spans }: TimeAxis): void {
  const { top, height, left, width } = plot.bbox;
  const pixel = devicePixelRatio;
  clipped(plot, top, (context) => {
    const label = labellerOf(plot, context);
    const rule = (x: number, length: number, dash: number): void => {
      for (let y = 0; y < length; y += (dash + 3) * pixel)
        context.fillRect(Math.round(x), top + y, pixel, dash * pixel);
    };
    // Flaps and windows may last for most of a run, so only their edges are drawn.
    const isShaded = ({ kind }: Span): boolean => kind !== 'flap' && kind !== 'window';
    const paint = (span: Span): void => {
      const [from, until] = [xOf(plot, span.from), xOf(plot, span.until)];
      context.fillStyle = SPAN_COLOURS[span.kind] + (span.kind === 'link' ? '14' : '24');
      if (isShaded(span)) context.fillRect(from, top, until - from, height);
      context.fillStyle = SPAN_COLOURS[span.kind];
      if (isShaded(span)) context.fillRect(from, top, pixel, height);
      else {
        for (const edge of [from, until]) rule(edge, height, 1);
        context.fillRect(from, top - (span.kind === 'flap' ? 3 : 1) * pixel, until - from, pixel);
      }
      // Away from its beginning a label could mislead, but a fault must have its name.
      label(span.label, from, span.kind === 'fault' ? until : Math.min(until, Math.max(from, left)), top - 4 * pixel);
    };
    spans.filter(isShaded).forEach(paint);
    // Many full rules would hide the data, so they shrink to ticks.
    const shown = marks.filter(({ at }) => xOf(plot, at) >= left && xOf(plot, at) <= left + width);
    const isCrowded = shown.length > width / (75 * pixel);
    context.fillStyle = MARK_COLOUR;
    for (const mark of shown) {
      const x = xOf(plot, mark.at);
      rule(x, isCrowded ? 1 : height, 4);
      if (!isCrowded || mark === shown[0]) label(mark.label, x, x, top - 4 * pixel);
    }
    spans.filter((span) => !isShaded(span)).forEach(paint);
  });
}

export function paintLanes(plot: uPlot, { spans }: TimeAxis): void {
  const pixel = devicePixelRatio;
  clipped(plot, 0, (context) => {
    const label = labellerOf(plot, context);
    for (const { kind, from, until, lane, label: text } of spans) {
      const [left, right] = [xOf(plot, from), xOf(plot, until)];
      const y = plot.bbox.top + ((lane + 1) * LANE_HEIGHT - 9) * pixel;
      context.fillStyle = SPAN_COLOURS[kind];
      context.fillRect(left, y, Math.max(2 * pixel, right - left), 6 * pixel);
      label(text, left, right, y - pixel);
    }
  });
}

/** Each label is set into its own line, so that lines close together are not confused. */
export function paintLimits(plot: uPlot, limits: readonly Limit[], place: (value: number) => number): void {
  const pixel = devicePixelRatio;
  const { left, width } = plot.bbox;
  clipped(plot, 3 * pixel, (context) => {
    const label = labellerOf(plot, context, true);
    const labels: (() => void)[] = [];
    context.setLineDash([6 * pixel, 4 * pixel]);
    context.lineWidth = 1.5 * pixel;
    for (const { value, label: text, isMissed, over } of limits) {
      const y = plot.valToPos(place(value), 'y', true);
      const colour = isMissed ? SPAN_COLOURS.fault : LIMIT_COLOUR;
      context.strokeStyle = colour;
      for (const stretch of over) {
        const [from, until] = [Math.max(left, xOf(plot, stretch[0])), Math.min(left + width, xOf(plot, stretch[1]))];
        if (from >= until) continue;
        context.stroke(new Path2D(`M${from} ${y}H${until}`));
        labels.push(() => {
          context.fillStyle = colour;
          label(text, from + 12 * pixel, until, y + 6 * pixel);
        });
      }
    }
    for (const write of labels) write();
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
