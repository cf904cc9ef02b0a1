import { expect } from 'vitest';
import type { Result } from '../../contract/result.ts';

/** Viewers come, go and switch throughout, so that every figure keeps moving. */
export const churning = (duration: string) => ({
  name: 'churning',
  duration,
  target: { stack: 'match', gateways: 2 },
  topics: { count: 2 },
  publish: {
    rate: '2/s',
    cues: [
      { at: '1s', event: 'wicket' },
      { at: '2s', event: 'reversal' },
    ],
  },
  generator: { workers: 1, maxLag: '30s' },
  viewers: [
    { name: 'steady', count: 40, over: '500ms', switchEvery: '2s' },
    { name: 'passing', count: 120, over: '1s', churn: '2s' },
  ],
  budgets: ['slowDrops == 0', 'slowDrops == 0', 'viewers.joined < 1 when snapshots.requests > 1M'],
});

/** Checks the run's counts, each found by its name and its exact labels, against the result. */
export async function expectCountsOf(result: Result, read: (selector: string) => unknown): Promise<void> {
  const expected: Record<string, number | null> = {
    'events_total{outcome="accepted"}': result.events.accepted,
    'events_total{outcome="unsent"}': result.events.unsent,
    [`verdict{verdict="${result.verdict}"}`]: 1,
    'tag_delivery_age_seconds_count{tag="wicket"}': result.tags.wicket!.deliveryAge.count,
  };
  for (const [gateway, { deliveryAge }] of Object.entries(result.gateways))
    expected[`gateway_delivery_age_seconds_count{gateway="${gateway}"}`] = deliveryAge.count;
  for (const [name, figures] of Object.entries(result.groups)) {
    const group = `group="${name}"`;
    for (const outcome of ['delivered', 'recovered', 'superseded', 'lost'] as const)
      expected[`deliveries_total{${group},outcome="${outcome}"}`] = figures.deliveries[outcome];
    for (const kind of ['duplicated', 'reordered', 'misrouted', 'corrupted'] as const)
      expected[`delivery_anomalies_total{${group},kind="${kind}"}`] = figures.deliveries[kind];
    for (const cause of ['gap', 'reconnect', 'correction'] as const)
      expected[`resyncs_total{${group},cause="${cause}"}`] = figures.resyncs[cause];
    Object.assign(expected, {
      [`joins_total{${group},outcome="joined"}`]: figures.viewers.joined,
      [`delivery_age_seconds_count{${group}}`]: figures.deliveryAge.count,
      [`arrived_age_seconds_count{${group}}`]: figures.arrivedAge.count,
      [`switches_total{${group}}`]: figures.switches.total,
      [`switch_failures_total{${group}}`]: figures.switches.failed,
      [`join_duration_seconds_count{${group}}`]: figures.joinTime.count,
      [`snapshot_requests_total{${group}}`]: figures.snapshots.requests,
      [`snapshot_origin_fetches_total{${group}}`]: figures.snapshots.originFetches,
      [`slow_drops_total{${group}}`]: figures.slowDrops,
      [`wrong_state_viewers{${group}}`]: figures.wrongState,
      [`silences_total{${group}}`]: figures.silences,
    });
  }
  const found: Record<string, unknown> = {};
  for (const selector of Object.keys(expected)) found[selector] = (await read(`grandstand_run_${selector}`)) ?? null;
  expect(result.deliveries.delivered).toBeGreaterThan(0);
  expect(found).toEqual(expected);
}
