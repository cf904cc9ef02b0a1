import { formatMs } from '../../contract/format.ts';
import type { Result } from '../../contract/result.ts';
import { verdictLabel } from '../headline.ts';
import { type Content, markup } from '../markup.ts';
import { faultTable, latencyTable, ledger, loadTable } from './accounts.ts';
import { section } from './blocks.ts';
import { type ChartCode, chartCard, chartDataOf, HOW_TO_READ, type Panel, scriptOf } from './chart-blocks.ts';
import { componentTable } from './components.ts';
import { agentTable, conditions } from './conditions.ts';
import { contents } from './contents.ts';
import { causeSection, topicSection } from './evidence.ts';
import { opening } from './opening.ts';
import { pageHtml } from './page.ts';
import { curvePanel, timePanels } from './panels.ts';
import { partTables } from './part-tables.ts';
import { spansOf } from './spans.ts';
import { STYLE } from './style.ts';
import { terms } from './terms.ts';
import { stepsPerPoint, timeAxis } from './thinned-timeline.ts';

function timeSection(result: Result, panels: readonly Panel[], suffix: string): Content {
  const factor = stepsPerPoint(result);
  const tags = [...new Set(result.timeline.marks.map(({ tag }) => tag))];
  const intro = [
    tags.length > 0 && `Purple lines mark each ${tags.join(' or ')}. `,
    result.faults.length > 0 && 'Red bands are faults, and amber ones the recovery. ',
    panels.some(({ chart }) => typeof chart !== 'string' && 'limits' in chart && chart.limits.length > 0) &&
      'A level dashed line is a budget. It is judged on all its samples together, so single points may cross it in a pass. ',
    factor > 1 && `Each point is the highest of ${factor} steps, and for a share the lowest. `,
    HOW_TO_READ,
    markup`<noscript> The charts need JavaScript. Their figures are in timeline.csv.</noscript>`,
  ];
  return section('Over time', intro, chartCard(panels, suffix));
}

/** One file that needs no network. Only the charts need its script. */
export function reportHtml(result: Result, code: ChartCode): string {
  const suffix = result.mode === 'modelled' ? ' (modelled)' : '';
  const [panels, curve] = [timePanels(result), curvePanel(result)];
  const body = [
    opening(result),
    timeSection(result, panels, suffix),
    faultTable(result),
    section(
      'Latency',
      result.mode === 'modelled' && result.generator.workers === 0
        ? ''
        : "A floor is the same figure less the generator's own lag, and is shown where it differs.",
      [chartCard([curve], suffix), latencyTable(result)],
    ),
    loadTable(result),
    ledger(result),
    causeSection(result),
    partTables(result),
    topicSection(result),
    componentTable(result),
    agentTable(result),
    conditions(result),
  ];
  const defined = terms([body, spansOf(result).map(({ label }) => ` ${label}`)]);
  return pageHtml({
    title: `${verdictLabel(result)}: ${result.scenario.name}`,
    style: code.libraryStyle + STYLE,
    scenario: result.scenario,
    about: [`${result.mode} load test`, result.run.startedAt, formatMs(result.scenario.duration)],
    mainClass: result.mode,
    body: [contents([body, defined]), body, defined],
    chartData: chartDataOf(timeAxis(result), [...panels, curve]),
    script: scriptOf(code),
  });
}
