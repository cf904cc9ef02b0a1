/** What a page needs to hold charts: their places, their data and the script that draws them. */

import type { Figure } from '../../contract/figure-path.ts';
import { type Markup, markup } from '../markup.ts';
import { idOf } from './blocks.ts';
import type { Chart, ChartData, TimeAxis } from './browser/chart-spec.ts';

export interface Panel {
  readonly title: string;
  readonly note: string;
  /** Whether it is a chart to look at for this figure. */
  readonly follows?: (figure: Figure) => boolean;
  /** Text stands in for a chart that would be empty. */
  readonly chart: Chart | string;
}

export const COLOURS = { blue: '#2f81e6', teal: '#1fa896', amber: '#d9910f', red: '#e5534b', grey: '#8b95a3' };
const PALETTE = [COLOURS.blue, COLOURS.amber, COLOURS.teal, '#d264a8', COLOURS.grey, '#7b6fe0', '#7fa527', COLOURS.red];
export const MOST_LINES = PALETTE.length;

export const colourAt = (index: number): string => PALETTE[index % PALETTE.length] ?? COLOURS.grey;

export const chartId = ({ title }: Panel): string => idOf('chart', title.toLowerCase());

export const HOW_TO_READ = markup`<span class="on-screen">For values, point at a chart, touch it, or Tab to it and press ← and →. Drag or press + to zoom, and double-click or press Esc to undo it.</span>`;

/** `suffix` follows each title. */
export function chartCard(panels: readonly Panel[], suffix = ''): Markup {
  const figures = panels.map((panel) => {
    const { title, note, chart } = panel;
    const caption = markup`<figcaption><b>${title}${suffix}</b> ${note}</figcaption>`;
    return typeof chart === 'string'
      ? markup`<figure id="${chartId(panel)}" class="empty">${caption}<p>${chart}</p></figure>\n`
      : markup`<figure id="${chartId(panel)}" class="${chart.kind}">${caption}<div class="plot" role="img" aria-label="Chart: ${title}${suffix}"></div></figure>\n`;
  });
  return markup`<div class="card charts">${figures}</div>`;
}

/** `panels` are all those of the page, in its order. */
export function chartDataOf(time: TimeAxis, panels: readonly Panel[]): ChartData {
  return { time, charts: panels.flatMap(({ chart }) => (typeof chart === 'string' ? [] : chart)) };
}

/** The built module that draws the charts. */
export const CHART_SCRIPT = 'reports/html/browser/draw-charts.js';

export interface ChartCode {
  /** The build of uPlot that declares a variable, and its style sheet. */
  readonly library: string;
  readonly libraryStyle: string;
  /** `CHART_SCRIPT` with all that it imports. */
  readonly script: string;
}

export const scriptOf = ({ library, script }: ChartCode): string => [library, script].join('\n');
