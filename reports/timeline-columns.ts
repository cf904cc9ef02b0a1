import type { Figure } from '../contract/figure-path.ts';
import type { TimelinePoint } from '../contract/result.ts';

export type StepReader = (point: TimelinePoint) => number | null;

/** The timeline's columns in timeline.csv, each with the figure that it follows step by step. */
export const TIMELINE_COLUMNS: readonly (readonly [column: string, path: string | undefined, read: StepReader])[] = [
  ['atMs', undefined, (point) => point.at],
  ['viewers', undefined, (point) => point.viewers],
  ['joins', undefined, (point) => point.joins],
  ['failedJoins', 'viewers.failed', (point) => point.failedJoins],
  ['events', 'events.accepted', (point) => point.events],
  ['deliveries', undefined, (point) => point.deliveries],
  ['lost', 'deliveries.lost', (point) => point.lost],
  ['ageP50Ms', 'deliveryAge.p50', (point) => point.deliveryAge.p50],
  ['ageP90Ms', 'deliveryAge.p90', (point) => point.deliveryAge.p90],
  ['ageP99Ms', 'deliveryAge.p99', (point) => point.deliveryAge.p99],
  ['ageMaxMs', 'deliveryAge.max', (point) => point.deliveryAge.max],
  ['joinTimeP99Ms', 'joinTime.p99', (point) => point.joinTimeP99],
  ['gapResyncs', 'resyncs.gap', (point) => point.resyncs.gap],
  ['reconnectResyncs', 'resyncs.reconnect', (point) => point.resyncs.reconnect],
  ['correctionResyncs', 'resyncs.correction', (point) => point.resyncs.correction],
  ['snapshotRequests', undefined, (point) => point.snapshots.requests],
  ['snapshotHitRate', 'snapshots.hitRate', (point) => point.snapshots.hitRate],
  ['slowDrops', 'slowDrops', (point) => point.slowDrops],
  ['disconnects', 'disconnects', (point) => point.disconnects],
  ['generatorLagMs', undefined, (point) => point.generatorLag],
];

/** The timeline's figure for a figure of the run. It keeps fewer percentiles, so the highest may stand in. */
export function onTimeline({ name, statistic }: Figure): { path: string; read: StepReader } | undefined {
  if (name === 'resyncs.total')
    return { path: name, read: ({ resyncs }) => resyncs.gap + resyncs.reconnect + resyncs.correction };
  if (statistic === 'count' || statistic.startsWith('floor.')) return undefined;
  const series = name.replace('tags.*.', '');
  const columns = TIMELINE_COLUMNS.filter(([, path]) => path === series || path?.startsWith(`${series}.`));
  const [, path, read] = columns.find(([, path]) => path === `${series}.${statistic}`) ?? columns.at(-1) ?? [];
  return path && read ? { path, read } : undefined;
}
