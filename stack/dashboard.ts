import type { Dashboard } from '@grafana/grafana-foundation-sdk/dashboard';
import { buildDashboard, chart, type Panel } from '../dashboards/panels.ts';
import { p99By, perSecond, type Query, ratesBy, series, sumOf } from '../dashboards/queries.ts';

const gateway = (name: string, ...matchers: string[]): string => series(`grandstand_gateway_${name}`, ...matchers);
const engine = (name: string): string => series(`grandstand_engine_${name}`);
const byInstance = (selector: string): Query => ({ expr: `max by (instance) (${selector})`, legend: '{{instance}}' });
const COMPONENTS = 'job=~"grandstand-(gateway|engine)"';

const age: Panel[] = [
  chart(
    'Delivery age at the gateway, p99',
    'From when an event was sent until the gateway had written it to its last viewer.',
    's',
    [p99By('instance', 'grandstand_gateway_fanout_age_seconds')],
  ),
  chart(
    'Delivery age at the viewers, p99',
    "Measured by a run's viewers, so it is empty under grandstand stack.",
    's',
    [p99By('gateway', 'grandstand_run_gateway_delivery_age_seconds')],
  ),
  chart(
    'Oldest undelivered',
    'The longest that any viewer has left something unread. It does not grow between events.',
    's',
    [byInstance(gateway('oldest_undelivered_seconds'))],
  ),
  chart(
    'Backlog',
    'Bytes that viewers have not acknowledged. Each healthy viewer holds up to about 4 s of events.',
    'bytes',
    [byInstance(gateway('unread_bytes'))],
  ),
];

const signals: Panel[] = [
  chart('Resync rate', "Counted by a run's viewers, so it is empty under grandstand stack.", 'cps', [
    ratesBy('gateway', series('grandstand_run_gateway_resyncs_total')),
  ]),
  chart('Snapshot hit rate', 'The share of answered requests that caused no fetch from the engine.', 'percentunit', [
    {
      expr: `${perSecond(gateway('snapshot_requests_total', 'cache="hit"'), 'instance')} / ${perSecond(gateway('snapshot_requests_total', 'cache=~"hit|miss"'), 'instance')}`,
      legend: '{{instance}}',
    },
  ]),
  chart('Slow drops', 'Viewers evicted for leaving too much unread.', 'cps', [
    ratesBy('instance', gateway('slow_drops_total')),
  ]),
];

const work: Panel[] = [
  chart('Viewers', 'Open connections.', 'short', [byInstance(gateway('viewers'))]),
  chart("The engine's work", 'It should be the same at any audience.', 'cps', [
    { expr: perSecond(engine('events_total')), legend: 'events' },
    ratesBy('kind', engine('gateway_requests_total')),
  ]),
  chart('Fold divergences', 'Times that the incremental fold differed from the full one. Any is a bug.', 'short', [
    { expr: sumOf(engine('fold_divergences_total')), legend: 'divergences' },
  ]),
];

const processes: Panel[] = [
  chart('CPU', 'As a share of one core.', 'percentunit', [
    ratesBy('instance', series('process_cpu_seconds_total', COMPONENTS)),
  ]),
  chart('Memory', 'Resident.', 'bytes', [byInstance(series('process_resident_memory_bytes', COMPONENTS))]),
  chart('Link to NATS', '1 while it is up. A gateway that is down has no line.', 'short', [
    byInstance(gateway('upstream_connected')),
  ]),
];

/** What the bundled system's own processes report. */
export const systemDashboard: Dashboard = buildDashboard(
  'grandstand-system',
  'Grandstand: system',
  'up{job="grandstand-engine"}',
  {
    'Delivery age and backlog': age,
    'Resyncs, snapshots and slow drops': signals,
    Work: work,
    Processes: processes,
  },
);
