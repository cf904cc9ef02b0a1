import { formatMs } from '../../contract/format.ts';
import type { Result } from '../../contract/result.ts';
import { verdictLabel } from '../headline.ts';
import { type Content, type Markup, markup } from '../markup.ts';
import { faultTable, latencyTable, ledger, loadTable, partTables } from './accounts.ts';
import { section } from './blocks.ts';
import type { ChartData } from './browser/chart-spec.ts';
import { componentTable } from './components.ts';
import { agentTable, conditions } from './conditions.ts';
import { opening } from './opening.ts';
import { pageHtml } from './page.ts';
import { curvePanel, type Panel, timePanels } from './panels.ts';
import { STYLE } from './style.ts';
import { stepsPerPoint, timeAxis } from './thinned-timeline.ts';

/** The built modules that run in the report, each after those that it imports. Their top-level names must differ. */
export const BROWSER_MODULES: readonly string[] = [
  'contract/format.js',
  'reports/html/browser/paint.js',
  'reports/html/browser/draw-charts.js',
];

export interface ChartCode {
  /** The build of uPlot that declares a variable, and its style sheet. */
  readonly library: string;
  readonly libraryStyle: string;
  /** The text of each of `BROWSER_MODULES`. */
  readonly modules: readonly string[];
}

/** Joined into one module they share a scope, and so need no imports. */
function scriptOf({ library, modules }: ChartCode): string {
  return [library, ...modules.map((text) => text.replace(/^import .*$/gm, ''))].join('\n');
}

function figure({ id, title, note, chart }: Panel): Markup {
  const caption = markup`<figcaption><b>${title}</b> ${note}</figcaption>`;
  return typeof chart === 'string'
    ? markup`<figure id="${id}" class="empty">${caption}<p>${chart}</p></figure>\n`
    : markup`<figure id="${id}">${caption}<div class="plot" role="img" aria-label="Chart: ${title}"></div></figure>\n`;
}

function timeSection(result: Result, panels: readonly Panel[]): Content {
  const factor = stepsPerPoint(result);
  const tags = [...new Set(result.timeline.marks.map(({ tag }) => tag))];
  const intro = [
    tags.length > 0 && `Dashed lines mark each ${tags.join(' or ')}. `,
    result.faults.length > 0 && 'Red bands are faults. ',
    factor > 1 && `Each point is the highest of ${factor} steps, and for the hit rate the lowest. `,
    markup`<span class="on-screen">Drag to zoom in, and double-click to zoom out.</span>`,
    markup`<noscript> The charts need JavaScript. Their figures are in timeline.csv.</noscript>`,
  ];
  return section('Over time', intro, markup`<div class="card charts">${panels.map(figure)}</div>`);
}

/** One file that needs no network. Only the charts need its script. */
export function reportHtml(result: Result, code: ChartCode): string {
  const isModelled = result.mode === 'modelled';
  const labelled = (panel: Panel): Panel => (isModelled ? { ...panel, title: `${panel.title} (modelled)` } : panel);
  const panels = timePanels(result).map(labelled);
  const curve = labelled(curvePanel(result));
  const chartData: ChartData = {
    time: timeAxis(result),
    charts: [...panels, curve].flatMap(({ chart }) => (typeof chart === 'string' ? [] : chart)),
  };
  const body = [
    opening(result),
    timeSection(result, panels),
    faultTable(result),
    section('Latency', '', [markup`<div class="card charts">${figure(curve)}</div>`, latencyTable(result)]),
    loadTable(result),
    ledger(result),
    partTables(result),
    componentTable(result),
    agentTable(result),
    conditions(result),
  ];
  return pageHtml({
    title: `${verdictLabel(result)}: ${result.scenario.name}`,
    style: code.libraryStyle + STYLE,
    scenario: result.scenario,
    about: [`${result.mode} load test`, result.run.startedAt, formatMs(result.scenario.duration)],
    mainClass: result.mode,
    body,
    chartData,
    script: scriptOf(code),
  });
}
