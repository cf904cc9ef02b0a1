import { formatMs } from '../../contract/format.ts';
import type { Verdict } from '../../contract/result.ts';
import { VERDICT_WORDS } from '../budget-rows.ts';
import { readFigure } from '../figures.ts';
import { counted, verdictLabel } from '../headline.ts';
import { list, section, table, withNote } from '../html/blocks.ts';
import { cell } from '../html/cells.ts';
import { type ChartCode, chartCard, chartDataOf, HOW_TO_READ, type Panel, scriptOf } from '../html/chart-blocks.ts';
import { contents } from '../html/contents.ts';
import { inWords } from '../html/in-words.ts';
import { pageHtml } from '../html/page.ts';
import { STYLE } from '../html/style.ts';
import { terms } from '../html/terms.ts';
import { type Content, type Markup, markup } from '../markup.ts';
import {
  CHANGE_HEADINGS,
  changeRows,
  comparisonHeadline,
  comparisonNotes,
  HOW_TO_READ_CHANGES,
} from './change-rows.ts';
import { type RunComparison, type Sides, subjectOf } from './compare.ts';
import { curveOverlays, overlayAxis, SIDES, timeOverlays } from './overlay-panels.ts';

const badge = (verdict: Verdict): Markup => markup`<span class="badge ${verdict}">${VERDICT_WORDS[verdict]}</span>`;

function verdictCard(comparison: RunComparison): Markup {
  const { verdict, reasons, notCompared } = comparison;
  const aside = (title: string, items: readonly string[]): Content =>
    items.length > 0 && markup`<div class="unchecked"><b>${title}</b>${list(items)}</div>`;
  return markup`<div class="card verdict ${verdict}"><p class="word">${verdictLabel(comparison)}</p><div>
<p class="headline">${comparisonHeadline(comparison)}</p>
${reasons.length > 0 && list(inWords(reasons, changeRows(comparison)))}${aside('Not compared', notCompared)}${aside('Notes', comparisonNotes(comparison))}
</div></div>\n`;
}

function changeTable(comparison: RunComparison): Content {
  const rows = changeRows(comparison).map(({ name, verdict, cells }) => [name, badge(verdict), ...cells]);
  return (
    rows.length > 0 && section('Figures', HOW_TO_READ_CHANGES, table(['Figure', 'Verdict', ...CHANGE_HEADINGS], rows))
  );
}

/** A figure that was zero in every run is left out. */
function runTable(comparison: RunComparison, sides: Sides): Markup {
  const shown = changeRows(comparison).filter(({ path }) =>
    [...sides.baseline, ...sides.candidate].some(({ result }) => readFigure(result, path) !== 0),
  );
  const rows = SIDES.flatMap(([side, label]) =>
    sides[side].map(({ name, result }, index) => [
      withNote(`${label} ${index + 1}`, name),
      badge(result.verdict),
      ...shown.map(({ path }) => cell(result, path)),
    ]),
  );
  const intro = "A floor is the same figure less the generator's own lag, and is shown where it differs.";
  return section('Each run', intro, table(['Run', 'Its own budgets', ...shown.map(({ name }) => name)], rows));
}

/** One file that needs no network. Only the charts need its script. */
export function comparisonHtml(comparison: RunComparison, sides: Sides, code: ChartCode): string {
  const { scenario, run } = subjectOf(sides);
  const [curves, overTime] = [curveOverlays(sides), timeOverlays(sides)];
  const charts = (title: string, intro: Content, panels: readonly Panel[]): Content =>
    panels.length > 0 && section(title, intro, chartCard(panels));
  const body = [
    verdictCard(comparison),
    changeTable(comparison),
    charts(
      'Latency',
      ["A solid line is the median of a side's runs at each point, and a dashed one the worst of them. ", HOW_TO_READ],
      curves,
    ),
    charts('Over time', '', overTime),
    runTable(comparison, sides),
  ];
  const page = [body, terms(body)];
  const runs = `${counted(sides.candidate.length, 'run')} of ${formatMs(scenario.duration)} against ${sides.baseline.length}`;
  return pageHtml({
    title: `${verdictLabel(comparison)}: comparison of ${scenario.name}`,
    style: code.libraryStyle + STYLE,
    scenario,
    about: [`${comparison.mode} comparison`, run.startedAt, runs],
    mainClass: comparison.mode,
    body: [contents(page), page],
    chartData: chartDataOf(overlayAxis(sides), [...curves, ...overTime]),
    script: scriptOf(code),
  });
}
