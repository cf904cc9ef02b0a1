/// <reference lib="dom" />

/** Shows a chart's values at its cursor, which a mouse, a finger or the keyboard can move. */

import type uPlot from 'uplot';

/** The types leave out the last argument, which moves the cursors of the other charts too. */
type SetCursor = (position: { left: number; top: number }, fireHooks: boolean, share: boolean) => void;

const moveCursor = (plot: uPlot, left: number): void => (plot.setCursor as SetCursor)({ left, top: 20 }, true, true);

/** Where the cursor is, the value of each series there, and then what was going on. */
function linesAt(plot: uPlot, index: number): string[] {
  const [position = '', ...values] = plot.series.flatMap(({ label, value }, at) => {
    const text = typeof value === 'function' ? value(plot, plot.data[at]?.[index] ?? 0, at, index) : '';
    return text === '' ? [] : at === 0 ? `${text}` : `${label}: ${text}`;
  });
  const [where = '', ...goingOn] = position.split('\n');
  return [where, ...values, ...goingOn.map((text) => `· ${text}`)];
}

function showValues(plot: uPlot, place: HTMLElement, readout: HTMLElement): void {
  const { idx: index = null, left = 0 } = plot.cursor;
  const lines = index === null ? [] : linesAt(plot, index);
  readout.textContent = lines.join('\n');
  // It keeps to the side that the cursor is not on, so that it hides nothing that is being read.
  readout.classList.toggle('leftward', left > plot.over.clientWidth / 2);
  if (index === null) return;
  place.setAttribute('aria-valuenow', String(index));
  place.setAttribute('aria-valuetext', lines.join(', '));
}

/** Gives whether the key meant anything. */
function press(plot: uPlot, key: string): boolean {
  const xs = plot.data[0];
  const [first = 0, last = 0] = [xs[0], xs[xs.length - 1]];
  const now = plot.cursor.idx ?? 0;
  const moves: Record<string, number> = {
    ArrowLeft: now - 1,
    ArrowRight: now + 1,
    PageUp: now - 10,
    PageDown: now + 10,
    Home: 0,
    End: xs.length,
  };
  const zooms: Record<string, number> = { '+': 0.5, '=': 0.5, '-': 2, Escape: Infinity };
  if (!(key in moves || key in zooms)) return false;
  const x = xs[Math.max(0, Math.min(xs.length - 1, moves[key] ?? now))] ?? 0;
  const { min = first, max = last } = plot.scales.x ?? {};
  if (key in zooms || x < min || x > max) {
    const narrowest = (3 * (last - first)) / xs.length;
    const width = Math.min(last - first, Math.max(narrowest, (max - min) * (zooms[key] ?? 1)));
    const from = Math.max(first, Math.min(last - width, x - width / 2));
    plot.batch(() => plot.setScale('x', { min: from, max: from + width }));
  }
  moveCursor(plot, Math.max(0, plot.valToPos(x, 'x')));
  return true;
}

/** To a screen reader the chart is a slider, which speaks the values as it moves. */
export function makeReadable(plot: uPlot, place: HTMLElement): void {
  const readout = Object.assign(document.createElement('div'), { className: 'readout' });
  plot.over.append(readout);
  Object.assign(place, {
    tabIndex: 0,
    role: 'slider',
    ariaValueMin: '0',
    ariaValueNow: '0',
    ariaValueMax: String(plot.data[0].length - 1),
  });
  plot.hooks.setCursor = [() => showValues(plot, place, readout)];
  place.addEventListener('keydown', (event) => {
    const isBrowsers = event.ctrlKey || event.metaKey || event.altKey;
    if (!isBrowsers && press(plot, event.key)) event.preventDefault();
  });
  place.addEventListener('focus', () => {
    if ((plot.cursor.idx ?? null) === null) moveCursor(plot, 0);
  });
  const follow = ({ pointerType, clientX }: PointerEvent): void => {
    if (pointerType === 'mouse') return;
    const { left, width } = plot.over.getBoundingClientRect();
    place.focus({ preventScroll: true });
    moveCursor(plot, Math.max(0, Math.min(width, clientX - left)));
  };
  plot.over.addEventListener('pointerdown', follow);
  plot.over.addEventListener('pointermove', follow);
}
