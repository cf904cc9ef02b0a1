/** Which charts the report has, and the data of each. */

import type { Result, TimelinePoint } from '../../contract/result.ts';
import { budgetRows } from '../budget-rows.ts';
import { percentileCurves } from '../percentile-curves.ts';
import { componentsOf } from '../timeline-csv.ts';
import { COLOURS, colourAt, MOST_LINES, type Panel } from './chart-blocks.ts';
import { type Line, type LineSpec, linePanel, RATES, SHARES, TIMES } from './line-panel.ts';
import { spansOf } from './spans.ts';
import { heatChart } from './thinned-timeline.ts';
import { ageSpec, groupSpecs, viewerSpecs } from './viewer-charts.ts';

type RequestStep = NonNullable<TimelinePoint['requests']>[string];

function requestSpecs({ requests, timeline }: Result): LineSpec[] {
  if (!timeline.points.some((point) => point.requests !== undefined)) return [];
  const lines = (read: (step: RequestStep) => number | null, whenNone: number | null = null): Line[] =>
    Object.keys(requests).map((name) => [
      name,
      ({ requests: steps }) => (steps?.[name] ? read(steps[name]) : whenNone),
    ]);
  const made = lines(({ count }) => (count * 1000) / timeline.step, 0);
  const succeeded = lines(({ count, failed }) => (count > 0 ? (count - failed) / count : null));
  return [
    { title: 'Requests', ...RATES, kind: 'lines', lines: made, follows: /^requests\.\*\.count/ },
    {
      title: 'Request success rate',
      note: 'of those that were due',
      ...SHARES,
      lines: succeeded,
      follows: /^requests\.\*\.(failed|successRate)/,
    },
    {
      title: 'Request latency',
      note: 'p99',
      ...TIMES,
      lines: lines(({ p99 }) => p99),
      follows: /^requests\.\*\.latency/,
    },
  ];
}

/** A line for each component, or where there are too many, for the highest of each kind. */
function componentLines({ timeline }: Result, figure: 'cpu' | 'memoryBytes'): Line[] {
  const names = componentsOf(timeline);
  const kindOf = (name: string): string => (names.length > MOST_LINES ? name.replace(/-\d+$/, '') : name);
  return [...new Set(names.map(kindOf))].map((kind) => {
    const members = names.filter((name) => kindOf(name) === kind);
    const read = ({ resources }: TimelinePoint): number | null => {
      const values = members.flatMap((name) => resources[name]?.[figure] ?? []);
      return values.length > 0 ? Math.max(...values) : null;
    };
    return [members.length > 1 ? `${kind} (highest of ${members.length})` : (members[0] ?? kind), read];
  });
}

function machineSpecs(result: Result): LineSpec[] {
  const lag: Line = ['Worst', (point) => point.generatorLag, COLOURS.grey];
  return [
    {
      title: 'CPU',
      note: 'cores in use',
      kind: 'lines',
      unit: 'count',
      lines: componentLines(result, 'cpu'),
      follows: /^components\.\*\.(cpu|peakCpu)/,
    },
    {
      title: 'Memory',
      note: 'resident',
      kind: 'lines',
      unit: 'bytes',
      lines: componentLines(result, 'memoryBytes'),
      follows: /^components\.\*\.memory/,
    },
    ...(result.mode === 'modelled'
      ? []
      : [
          {
            title: 'Generator lag',
            note: 'how late the harness itself was',
            ...TIMES,
            lines: [lag],
            follows: /^generator\.lag/,
          },
        ]),
  ];
}

export function timePanels(result: Result): Panel[] {
  const budgets = budgetRows(result);
  const panelsOf = (...specs: LineSpec[]): Panel[] => specs.map((spec) => linePanel(result, budgets, spec));
  const hasSpans = result.timeline.points.length > 0 && spansOf(result).length > 0;
  const viewers: LineSpec = {
    title: 'Viewers',
    note: 'connected',
    kind: 'area',
    unit: 'count',
    lines: [['Viewers', (point) => point.viewers]],
    follows: /^viewers\.peak/,
  };
  const spans: Panel = {
    title: 'What was going on',
    note: 'faults and recovery, poor links and windows',
    follows: ({ declaration }) => declaration.error === 'recovery',
    chart: { kind: 'lanes' },
  };
  return [
    ...(hasSpans ? [spans] : []),
    ...panelsOf(viewers, ageSpec(result), ...groupSpecs(result)),
    {
      title: 'Every delivery',
      note: 'by age; a stronger blue is more deliveries',
      chart: heatChart(result) ?? 'No samples.',
    },
    ...panelsOf(...viewerSpecs(result), ...requestSpecs(result), ...machineSpecs(result)),
  ];
}

export function curvePanel(result: Result): Panel {
  const { nines, curves } = percentileCurves(result);
  const series = curves.map(({ label, valuesMs }, index) => ({ label, values: valuesMs, colour: colourAt(index) }));
  return {
    title: 'By percentile',
    note: 'every sample of the run; each line ends at its worst',
    chart: series.length > 0 ? { kind: 'curve', nines, series } : 'No samples.',
  };
}
