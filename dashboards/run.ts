import type { Dashboard } from '@grafana/grafana-foundation-sdk/dashboard';
import { buildDashboard, chart, type Panel, stat } from './panels.ts';
import { p99By, perSecond, type Query, quantile, ratesBy, series, sumOf } from './queries.ts';

const run = (name: string, ...matchers: string[]): string => series(`grandstand_run_${name}`, ...matchers);

const total = (title: string, description: string, selector: string): Panel =>
  stat(title, description, sumOf(selector));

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
  chart('Viewers', 'Connected now.', 'short', [{ expr: sumOf(run('viewers')), legend: 'viewers' }]),
  chart('Joins', 'By group.', 'cps', [ratesBy('group', run('joins_total', 'outcome="joined"'))]),
  chart('Join time, p99', 'From when a join was due until the viewer was live. Interpolated from buckets.', 's', [
    p99By('group', 'grandstand_run_join_duration_seconds'),
  ]),
];

const switching: Panel[] = [
  chart('Switches', 'Changes of topic, in a scenario with switchEvery.', 'cps', [
    { expr: perSecond(run('switches_total')), legend: 'switches' },
    { expr: perSecond(run('switch_failures_total')), legend: 'failed' },
  ]),
  chart('Switch time, p99', 'From asking for a new topic until the viewer was live on it.', 's', [
    p99By('group', 'grandstand_run_switch_duration_seconds'),
  ]),
];

const delivery: Panel[] = [
  chart(
    'Delivery age',
    'From when an event was due until a viewer had it. Interpolated: the result has the exact figures.',
    's',
    [
      ...[50, 90, 99].map((percentile) => ({
        expr: quantile(percentile / 100, 'grandstand_run_delivery_age_seconds'),
        legend: `p${percentile}`,
      })),
      { expr: quantile(0.99, 'grandstand_run_arrived_age_seconds'), legend: 'p99 of what arrived' },
    ],
  ),
  chart('Delivery age by group, p99', 'Slow viewers should cost the others nothing.', 's', [
    p99By('group', 'grandstand_run_delivery_age_seconds'),
  ]),
  chart(
    'Deliveries',
    'By how each ended, with those that came twice, out of order, to the wrong viewer or changed.',
    'cps',
    [ratesBy('outcome', run('deliveries_total')), ratesBy('kind', run('delivery_anomalies_total'))],
  ),
];

const behind: Panel[] = [
  chart(
    'Viewers behind',
    'They lack an event that was due over a second ago. Age shows only what has arrived.',
    'short',
    [{ expr: sumOf(run('behind_viewers'), 'group'), legend: '{{group}}' }],
  ),
  chart('Furthest behind', 'How stale the picture of the worst-off viewer is.', 's', [
    { expr: `max by (group) (${run('behind_max_seconds')})`, legend: '{{group}}' },
  ]),
];

const recovery: Panel[] = [
  chart('Resyncs', 'By cause.', 'cps', [ratesBy('cause', run('resyncs_total'))]),
  chart('Snapshot hit rate', 'The share of requests that caused no fetch from the origin.', 'percentunit', [
    {
      expr: `1 - ${perSecond(run('snapshot_origin_fetches_total'))} / ${perSecond(run('snapshot_requests_total'))}`,
      legend: 'hit rate',
    },
  ]),
  chart('Disconnects', 'Unplanned ones, and evictions of slow viewers.', 'cps', [
    { expr: perSecond(run('disconnects_total')), legend: 'disconnects' },
    { expr: perSecond(run('slow_drops_total')), legend: 'slow drops' },
  ]),
];

const byComponent = (name: string): Query => ({ expr: sumOf(run(name), 'component'), legend: '{{component}}' });

const components: Panel[] = [
  chart('CPU', 'In cores, with child processes. A component that cannot be read has no line.', 'short', [
    byComponent('component_cpu_cores'),
  ]),
  chart('Memory', 'Resident, with child processes.', 'bytes', [byComponent('component_memory_bytes')]),
  chart('Memory growth', 'The rise so far while a component was warm and the audience was steady.', 'bytes', [
    byComponent('component_memory_growth_bytes'),
  ]),
];

const harness: Panel[] = [
  chart('Budgets failing, and faults', 'A budget appears here once it has failed.', 'short', [
    {
      expr: `${sumOf(run('budget_state', 'state="fail"'), 'rule')} > 0 or label_replace(${sumOf(run('active_faults'))}, "rule", "faults in force", "", "")`,
      legend: '{{rule}}',
    },
  ]),
  chart('Publishes', 'By fate.', 'cps', [ratesBy('outcome', run('events_total'))]),
  chart(
    'Generator lag and publish wait, p99',
    "Both are part of delivery age. The lag is the generator's own doing.",
    's',
    [
      { expr: quantile(0.99, 'grandstand_run_generator_lag_seconds'), legend: 'generator lag' },
      { expr: quantile(0.99, 'grandstand_run_publish_wait_seconds'), legend: 'publish wait' },
    ],
  ),
];

/** What the viewers saw. It works for any target. */
export const runDashboard: Dashboard = buildDashboard('grandstand-run', 'Grandstand: run', 'grandstand_run_info', {
  Standing: standing,
  Crowd: crowd,
  Switching: switching,
  Delivery: delivery,
  'Falling behind': behind,
  Recovery: recovery,
  Components: components,
  Harness: harness,
});
