/** Which charts the report has, and the data of each. */

import type { Unit } from '../../contract/figure-declaration.ts';
import type { Figure } from '../../contract/figure-path.ts';
import type { Result, TimelinePoint } from '../../contract/result.ts';
import { percentileCurves } from '../percentile-curves.ts';
import type { StepReader } from '../timeline-columns.ts';
import { componentsOf } from '../timeline-csv.ts';
import { idOf } from './blocks.ts';
import type { Chart, LineChart } from './browser/chart-spec.ts';
import { heatChart, worstOfEachPoint } from './thinned-timeline.ts';

export interface Panel {
  readonly id: string;
  /** Whether it is the chart to look at for this figure. */
  readonly follows: (figure: Figure) => boolean;
  readonly title: string;
  readonly note: string;
  /** Text stands in for a chart that would be empty. */
  readonly chart: Chart | string;
}

type Line = readonly [label: string, read: StepReader, colour?: string];

const [BLUE, TEAL, AMBER, RED, GREY] = ['#2f81e6', '#1fa896', '#d9910f', '#e5534b', '#8b95a3'];
const PALETTE = [BLUE, AMBER, TEAL, '#d264a8', GREY, '#7b6fe0', '#7fa527', RED];
const NOT_MEASURED = 'This run gave no way to measure it.';

/** The names of the figures that each chart follows, by its title. */
const FOLLOWED: Record<string, RegExp> = {
  Viewers: /^viewers\.peak|recoveryTime$/,
  Joins: /^viewers\.|^failedConnects/,
  'Delivery age': /(delivery|arrived)Age$/,
  'Join time': /^joinTime/,
  'Snapshot hit rate': /^snapshots\.(hitRate|originFetches)/,
  Resyncs: /^resyncs\./,
  Disconnects: /^disconnects/,
  'Slow drops and disconnects': /^disconnects|^slowDrops/,
  'Lost deliveries': /\.lost$/,
  'Generator lag': /^generator\.lag/,
};

const named = (title: string): Pick<Panel, 'id' | 'title' | 'follows'> => ({
  id: idOf('chart', title.toLowerCase()),
  title,
  follows: ({ name }) => FOLLOWED[title]?.test(name) ?? false,
});

const colourAt = (index: number): string => PALETTE[index % PALETTE.length] ?? GREY;

/** A line for each component, or where there are too many, for the highest of each kind. */
function componentLines({ timeline }: Result, figure: 'cpu' | 'memoryBytes'): Line[] {
  const names = componentsOf(timeline);
  const kindOf = (name: string): string => (names.length > PALETTE.length ? name.replace(/-\d+$/, '') : name);
  return [...new Set(names.map(kindOf))].map((kind) => {
    const members = names.filter((name) => kindOf(name) === kind);
    const read = ({ resources }: TimelinePoint): number | null => {
      const values = members.flatMap((name) => resources[name]?.[figure] ?? []);
      return values.length > 0 ? Math.max(...values) : null;
    };
    return [members.length > 1 ? `${kind} (highest of ${members.length})` : (members[0] ?? kind), read];
  });
}

export function timePanels(result: Result): Panel[] {
  const perSecond =
    (count: (point: TimelinePoint) => number): StepReader =>
    (point) =>
      (count(point) * 1000) / result.timeline.step;
  const ifMeasured = (total: number | null, line: Line): Line[] => (total === null ? [] : [line]);

  function panel(
    title: string,
    note: string,
    kind: LineChart['kind'],
    unit: Unit,
    lines: readonly Line[],
    whenEmpty = 'No samples.',
  ): Panel {
    const series = lines.map(([label, read, colour], index) => ({
      label,
      values: worstOfEachPoint(result, read, unit === 'share' ? Math.min : Math.max),
      colour: colour ?? colourAt(index),
    }));
    if (series.length === 0) return { ...named(title), note, chart: NOT_MEASURED };
    const isShown = (value: number | null): boolean => value !== null && (kind !== 'bars' || value > 0);
    const hasValues = series.some(({ values }) => values.some(isShown));
    return { ...named(title), note, chart: hasValues ? { kind, unit, series } : whenEmpty };
  }

  const resyncs: Line[] = [
    ['Correction', perSecond((point) => point.resyncs.correction), TEAL],
    ['Reconnect', perSecond((point) => point.resyncs.reconnect), AMBER],
    ...ifMeasured(result.resyncs.gap, ['Gap', perSecond((point) => point.resyncs.gap), RED]),
  ];
  const drops: Line[] = [
    ['Disconnects', perSecond((point) => point.disconnects), AMBER],
    ...ifMeasured(result.slowDrops, ['Slow drops', perSecond((point) => point.slowDrops), RED]),
  ];
  const hitRate = ifMeasured(result.snapshots.hitRate, ['Hit rate', (point) => point.snapshots.hitRate, TEAL]);
  const lost = ifMeasured(result.deliveries.lost, ['Lost', perSecond((point) => point.lost), RED]);
  const dropsTitle = result.slowDrops === null ? 'Disconnects' : 'Slow drops and disconnects';
  return [
    panel('Viewers', 'connected', 'area', 'count', [['Viewers', (point) => point.viewers]]),
    panel('Joins', 'a second', 'bars', 'count', [
      ['Joined', perSecond((point) => point.joins)],
      ['Failed', perSecond((point) => point.failedJoins), RED],
    ]),
    panel('Delivery age', 'from when an event was due until a viewer had it', 'lines', 'ms', [
      ['Worst', (point) => point.deliveryAge.max, GREY],
      ['p99', (point) => point.deliveryAge.p99, AMBER],
      ['p90', (point) => point.deliveryAge.p90, TEAL],
      ['p50', (point) => point.deliveryAge.p50, BLUE],
    ]),
    {
      ...named('Every delivery'),
      note: 'by age; a stronger blue is more deliveries',
      chart: heatChart(result) ?? 'No samples.',
    },
    panel('Join time', 'until a new viewer was live', 'lines', 'ms', [['p99', (point) => point.joinTimeP99]]),
    panel('Snapshot hit rate', 'requests that spared the origin', 'lines', 'share', hitRate),
    panel('Resyncs', 'a second, by cause', 'bars', 'count', resyncs, 'None.'),
    panel(dropsTitle, 'a second', 'bars', 'count', drops, 'None.'),
    panel('Lost deliveries', 'a second', 'bars', 'count', lost, 'None.'),
    panel('CPU', 'cores in use', 'lines', 'count', componentLines(result, 'cpu')),
    panel('Memory', 'resident', 'lines', 'bytes', componentLines(result, 'memoryBytes')),
    ...(result.generator.workers === 0 && result.mode === 'modelled'
      ? []
      : [
          panel('Generator lag', 'how late the harness itself was', 'lines', 'ms', [
            ['Worst', (point) => point.generatorLag, GREY],
          ]),
        ]),
  ];
}

export function curvePanel(result: Result): Panel {
  const { nines, curves } = percentileCurves(result);
  const series = curves.map(({ label, valuesMs }, index) => ({ label, values: valuesMs, colour: colourAt(index) }));
  return {
    ...named('By percentile'),
    note: 'every sample of the run; each line ends at its worst',
    chart: series.length > 0 ? { kind: 'curve', nines, series } : 'No samples.',
  };
}
