import type { Dashboard } from '@grafana/grafana-foundation-sdk/dashboard';
import { buildDashboard, type Panel } from './panels.ts';
import { p99By, perSecond, quantile, ratesBy, series, sumOf } from './queries.ts';

const run = (name: string, ...matchers: string[]): string => series(`grandstand_run_${name}`, ...matchers);

function total(title: string, description: string, selector: string): Panel {
  return { title, description, unit: 'short', queries: [{ expr: sumOf(selector), legend: title }] };
}

const standing: Panel[] = [
  total('Budgets failing', 'On the figures so far.', run('budget_state', 'state="fail"')),
  total('Budgets in doubt', 'Inconclusive, or not yet known.', run('budget_state', 'state=~"inconclusive|pending"')),
  total('Failed joins', 'Joins that took longer than joinTimeout.', run('joins_total', 'outcome="failed"')),
  total('Delivered', 'Events that came on the stream.', run('deliveries_total', 'outcome="delivered"')),
  total('Lost', 'Known once the run has finished.', run('deliveries_total', 'outcome="lost"')),
  total(
    'Misrouted',
    'Events of a topic that the viewer did not hold.',
    run('delivery_anomalies_total', 'kind="misrouted"'),
  ),
  total('Corrupted', 'Events that came back changed.', run('delivery_anomalies_total', 'kind="corrupted"')),
  total('Wrong state', 'Known once the run has finished.', run('wrong_state_viewers')),
];

const crowd: Panel[] = [
  {
    title: 'Viewers',
    description: 'Connected now.',
    unit: 'short',
    queries: [{ expr: sumOf(run('viewers')), legend: 'viewers' }],
  },
  {
    title: 'Joins',
    description: 'By group.',
    unit: 'cps',
    queries: [ratesBy('group', run('joins_total', 'outcome="joined"'))],
  },
  {
    title: 'Join time, p99',
    description: 'From when a join was due until the viewer was live. Interpolated from buckets.',
    unit: 's',
    queries: [p99By('group', 'grandstand_run_join_duration_seconds')],
  },
];

const switching: Panel[] = [
  {
    title: 'Switches',
    description: 'Changes of topic, in a scenario with switchEvery.',
    unit: 'cps',
    queries: [
      { expr: perSecond(run('switches_total')), legend: 'switches' },
      { expr: perSecond(run('switch_failures_total')), legend: 'failed' },
    ],
  },
  {
    title: 'Switch time, p99',
    description: 'From asking for a new topic until the viewer was live on it.',
    unit: 's',
    queries: [p99By('group', 'grandstand_run_switch_duration_seconds')],
  },
];

const delivery: Panel[] = [
  {
    title: 'Delivery age',
    description: 'From when an event was due until a viewer had it. Interpolated: the result has the exact figures.',
    unit: 's',
    queries: [
      ...[50, 90, 99].map((percentile) => ({
        expr: quantile(percentile / 100, 'grandstand_run_delivery_age_seconds'),
        legend: `p${percentile}`,
      })),
      { expr: quantile(0.99, 'grandstand_run_arrived_age_seconds'), legend: 'p99 of what arrived' },
    ],
  },
  {
    title: 'Delivery age by group, p99',
    description: 'Slow viewers should cost the others nothing.',
    unit: 's',
    queries: [p99By('group', 'grandstand_run_delivery_age_seconds')],
  },
  {
    title: 'Deliveries',
    description: 'By how each ended, with those that came twice, out of order, to the wrong viewer or changed.',
    unit: 'cps',
    queries: [ratesBy('outcome', run('deliveries_total')), ratesBy('kind', run('delivery_anomalies_total'))],
  },
];

const recovery: Panel[] = [
  { title: 'Resyncs', description: 'By cause.', unit: 'cps', queries: [ratesBy('cause', run('resyncs_total'))] },
  {
    title: 'Snapshot hit rate',
    description: 'The share of requests that caused no fetch from the origin.',
    unit: 'percentunit',
    queries: [
      {
        expr: `1 - ${perSecond(run('snapshot_origin_fetches_total'))} / ${perSecond(run('snapshot_requests_total'))}`,
        legend: 'hit rate',
      },
    ],
  },
  {
    title: 'Disconnects',
    description: 'Unplanned ones, and evictions of slow viewers.',
    unit: 'cps',
    queries: [
      { expr: perSecond(run('disconnects_total')), legend: 'disconnects' },
      { expr: perSecond(run('slow_drops_total')), legend: 'slow drops' },
    ],
  },
];

const harness: Panel[] = [
  {
    title: 'Budgets failing, and faults',
    description: 'A budget appears here once it has failed.',
    unit: 'short',
    queries: [
      {
        expr: `${sumOf(run('budget_state', 'state="fail"'), 'rule')} > 0 or label_replace(${sumOf(run('active_faults'))}, "rule", "faults in force", "", "")`,
        legend: '{{rule}}',
      },
    ],
  },
  { title: 'Publishes', description: 'By fate.', unit: 'cps', queries: [ratesBy('outcome', run('events_total'))] },
  {
    title: 'Generator lag and publish wait, p99',
    description: "Both are part of delivery age. The lag is the generator's own doing.",
    unit: 's',
    queries: [
      { expr: quantile(0.99, 'grandstand_run_generator_lag_seconds'), legend: 'generator lag' },
      { expr: quantile(0.99, 'grandstand_run_publish_wait_seconds'), legend: 'publish wait' },
    ],
  },
];

/** What the viewers saw, of any target. */
export const runDashboard: Dashboard = buildDashboard('grandstand-run', 'Grandstand: run', 'grandstand-run', [
  { title: 'Standing', kind: 'stat', panels: standing },
  { title: 'Crowd', kind: 'chart', panels: crowd },
  { title: 'Switching', kind: 'chart', panels: switching },
  { title: 'Delivery', kind: 'chart', panels: delivery },
  { title: 'Recovery', kind: 'chart', panels: recovery },
  { title: 'Harness', kind: 'chart', panels: harness },
]);
