import type { Dashboard } from '@grafana/grafana-foundation-sdk/dashboard';
import { buildDashboard, type Panel } from './panels.ts';
import { p99By, perSecond, type Query, ratesBy, series, sumOf } from './queries.ts';

const gateway = (name: string, ...matchers: string[]): string => series(`grandstand_gateway_${name}`, ...matchers);
const engine = (name: string): string => series(`grandstand_engine_${name}`);
const byInstance = (selector: string): Query => ({ expr: `max by (instance) (${selector})`, legend: '{{instance}}' });
const COMPONENTS = 'job=~"grandstand-(gateway|engine)"';

const age: Panel[] = [
  {
    title: 'Delivery age at the gateway, p99',
    description: 'From when an event was sent until the gateway had written it to its last viewer.',
    unit: 's',
    queries: [p99By('instance', 'grandstand_gateway_fanout_age_seconds')],
  },
  {
    title: 'Delivery age at the viewers, p99',
    description: "Measured by a run's viewers, so it is empty under grandstand stack.",
    unit: 's',
    queries: [p99By('gateway', 'grandstand_run_gateway_delivery_age_seconds')],
  },
  {
    title: 'Oldest undelivered',
    description: 'The longest that any viewer has left something unread. It does not grow between events.',
    unit: 's',
    queries: [byInstance(gateway('oldest_undelivered_seconds'))],
  },
  {
    title: 'Backlog',
    description: 'Bytes that viewers have not acknowledged. Each healthy viewer holds up to about 4 s of events.',
    unit: 'bytes',
    queries: [byInstance(gateway('unread_bytes'))],
  },
];

const signals: Panel[] = [
  {
    title: 'Resync rate',
    description: "Counted by a run's viewers, so it is empty under grandstand stack.",
    unit: 'cps',
    queries: [ratesBy('gateway', series('grandstand_run_gateway_resyncs_total'))],
  },
  {
    title: 'Snapshot hit rate',
    description: 'The share of answered requests that caused no fetch from the engine.',
    unit: 'percentunit',
    queries: [
      {
        expr: `${perSecond(gateway('snapshot_requests_total', 'cache="hit"'), 'instance')} / ${perSecond(gateway('snapshot_requests_total', 'cache=~"hit|miss"'), 'instance')}`,
        legend: '{{instance}}',
      },
    ],
  },
  {
    title: 'Slow drops',
    description: 'Viewers evicted for leaving too much unread.',
    unit: 'cps',
    queries: [ratesBy('instance', gateway('slow_drops_total'))],
  },
];

const work: Panel[] = [
  { title: 'Viewers', description: 'Open connections.', unit: 'short', queries: [byInstance(gateway('viewers'))] },
  {
    title: "The engine's work",
    description: 'It should be the same at any audience.',
    unit: 'cps',
    queries: [
      { expr: perSecond(engine('events_total')), legend: 'events' },
      ratesBy('kind', engine('gateway_requests_total')),
    ],
  },
  {
    title: 'Fold divergences',
    description: 'Times that the incremental fold differed from the full one. Any is a bug.',
    unit: 'short',
    queries: [{ expr: sumOf(engine('fold_divergences_total')), legend: 'divergences' }],
  },
];

const processes: Panel[] = [
  {
    title: 'CPU',
    description: 'As a share of one core.',
    unit: 'percentunit',
    queries: [ratesBy('instance', series('process_cpu_seconds_total', COMPONENTS))],
  },
  {
    title: 'Memory',
    description: 'Resident.',
    unit: 'bytes',
    queries: [byInstance(series('process_resident_memory_bytes', COMPONENTS))],
  },
  {
    title: 'Link to NATS',
    description: '1 while it is up. A gateway that is down has no line.',
    unit: 'short',
    queries: [byInstance(gateway('upstream_connected'))],
  },
];

/** The bundled system from the inside. */
export const systemDashboard: Dashboard = buildDashboard(
  'grandstand-system',
  'Grandstand: system',
  'grandstand-engine',
  [
    { title: 'Delivery age and backlog', kind: 'chart', panels: age },
    { title: 'Resyncs, snapshots and slow drops', kind: 'chart', panels: signals },
    { title: 'Work', kind: 'chart', panels: work },
    { title: 'Processes', kind: 'chart', panels: processes },
  ],
);
