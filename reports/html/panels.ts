/** Which charts the report has, and the data of each. */

import type { Result, TimelinePoint } from '../../contract/result.ts';
import { budgetRows } from '../budget-rows.ts';
import { percentileCurves } from '../percentile-curves.ts';
import type { StepReader } from '../timeline-columns.ts';
import { componentsOf } from '../timeline-csv.ts';
import { COLOURS, colourAt, MOST_LINES, type Panel } from './chart-blocks.ts';
import { type Line, type LineSpec, linePanel } from './line-panel.ts';
import { spansOf } from './spans.ts';
import { heatChart } from './thinned-timeline.ts';

const { blue, teal, amber, red, grey } = COLOURS;
const AGES = /(delivery|arrived)Age$/;
const RATES = { note: 'a second', kind: 'bars', unit: 'count' } as const;
const TIMES = { kind: 'lines', unit: 'ms' } as const;
const SHARES = { kind: 'lines', unit: 'share' } as const;

function perSecond({ timeline }: Result, count: (point: TimelinePoint) => number): StepReader {
  return (point) => (count(point) * 1000) / timeline.step;
}

/** Earlier releases rounded a step's times up, sometimes past the worst of the whole run. */
function atMost(worst: number | null, read: StepReader): StepReader {
  return (point) => {
    const value = read(point);
    return value === null ? null : Math.min(value, worst ?? value);
  };
}

const ifMeasured = (total: number | null, line: Line): Line[] => (total === null ? [] : [line]);

function ageSpec({ deliveryAge: { max }, deliveries }: Result): LineSpec {
  const line = (label: string, key: keyof TimelinePoint['deliveryAge'], colour: string): Line => [
    label,
    atMost(max, (point) => point.deliveryAge[key]),
    colour,
  ];
  const lines = [
    line('Worst', 'max', grey),
    line('p99', 'p99', amber),
    line('p90', 'p90', teal),
    line('p50', 'p50', blue),
  ];
  return {
    title: 'Delivery age',
    note: deliveries.lost
      ? 'a lost event counts as late as the run waited for it'
      : 'from when an event was due until a viewer had it',
    ...TIMES,
    lines,
    follows: AGES,
  };
}

/** Of many groups, it shows those with the worst ages. */
function groupSpecs({ groups, timeline }: Result): LineSpec[] {
  if (!timeline.points.some(({ worstAgeByGroup }) => worstAgeByGroup !== undefined)) return [];
  const ranked = Object.entries(groups).sort(([, a], [, b]) => (b.deliveryAge.max ?? 0) - (a.deliveryAge.max ?? 0));
  const lines = ranked
    .slice(0, MOST_LINES)
    .map(([name]): Line => [name, (point) => point.worstAgeByGroup?.[name] ?? null]);
  const note = ranked.length > MOST_LINES ? `the worst in each of the ${MOST_LINES} slowest` : 'the worst in each';
  const isShown = new Set(lines.map(([name]) => name));
  const only: LineSpec['only'] = ({ section, owner = '' }) => section === 'groups' && isShown.has(owner);
  return [{ title: 'Delivery age by group', note, ...TIMES, lines, follows: AGES, only }];
}

function viewerSpecs(result: Result): LineSpec[] {
  const { resyncs, slowDrops, snapshots, deliveries, joinTime } = result;
  const rate = (label: string, count: (point: TimelinePoint) => number, colour: string): Line => [
    label,
    perSecond(result, count),
    colour,
  ];
  return [
    {
      title: 'Lost deliveries',
      ...RATES,
      lines: ifMeasured(
        deliveries.lost,
        rate('Lost', (point) => point.lost, red),
      ),
      follows: /\.lost$/,
    },
    {
      title: 'Joins',
      ...RATES,
      lines: [rate('Joined', (point) => point.joins, blue), rate('Failed', (point) => point.failedJoins, red)],
      follows: /^viewers\.(?!peak)|^failedConnects/,
    },
    {
      title: 'Join time',
      note: 'until a new viewer was live',
      ...TIMES,
      lines: [['p99', atMost(joinTime.max, (point) => point.joinTimeP99)]],
      follows: /^joinTime/,
    },
    {
      title: 'Snapshot hit rate',
      note: 'requests that spared the origin',
      ...SHARES,
      lines: ifMeasured(snapshots.hitRate, ['Hit rate', (point) => point.snapshots.hitRate, teal]),
      follows: /^snapshots\.(hitRate|originFetches)/,
    },
    {
      title: 'Resyncs',
      ...RATES,
      note: 'a second, by cause',
      lines: [
        rate('Correction', (point) => point.resyncs.correction, teal),
        rate('Reconnect', (point) => point.resyncs.reconnect, amber),
        ...ifMeasured(
          resyncs.gap,
          rate('Gap', (point) => point.resyncs.gap, red),
        ),
      ],
      follows: /^resyncs\./,
    },
    {
      title: slowDrops === null ? 'Disconnects' : 'Slow drops and disconnects',
      ...RATES,
      lines: [
        rate('Disconnects', (point) => point.disconnects, amber),
        ...ifMeasured(
          slowDrops,
          rate('Slow drops', (point) => point.slowDrops, red),
        ),
      ],
      follows: /^disconnects|^slowDrops/,
    },
  ];
}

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
  const lag: Line = ['Worst', (point) => point.generatorLag, grey];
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
