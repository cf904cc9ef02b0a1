/** The charts of what viewers saw. */

import type { Result, TimelinePoint } from '../../contract/result.ts';
import type { StepReader } from '../timeline-columns.ts';
import { COLOURS, MOST_LINES } from './chart-blocks.ts';
import { type Line, type LineSpec, RATES, SHARES, TIMES } from './line-panel.ts';

const { blue, teal, amber, red, grey } = COLOURS;
const AGES = /(delivery|arrived)Age$/;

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

export function ageSpec({ deliveryAge: { max }, deliveries }: Result): LineSpec {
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
export function groupSpecs({ groups, timeline }: Result): LineSpec[] {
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

export function viewerSpecs(result: Result): LineSpec[] {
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
