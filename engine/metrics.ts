import { Counter, Gauge, Histogram, Registry } from 'prom-client';

/** No label holds a topic, so the number of series is the same for any workload. */
export interface EngineMetrics {
  readonly registry: Registry;
  readonly events: Counter;
  readonly submissions: Counter<'status'>;
  readonly submitSeconds: Histogram;
  readonly gatewayRequests: Counter<'kind'>;
  readonly foldChecks: Counter;
  readonly foldDivergences: Counter;
  readonly topics: Gauge;
}

export function engineMetrics(): EngineMetrics {
  const registry = new Registry();
  const named = (name: string, help: string): { name: string; help: string; registers: Registry[] } => ({
    name: `grandstand_engine_${name}`,
    help,
    registers: [registry],
  });
  return {
    registry,
    events: new Counter(named('events_total', 'Events logged and sent to the gateways.')),
    submissions: new Counter({
      ...named('submissions_total', 'Submissions, by the HTTP status of the answer.'),
      labelNames: ['status'],
    }),
    submitSeconds: new Histogram({
      ...named('submit_duration_seconds', 'Time from the arrival of a submission to its answer.'),
      buckets: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5],
    }),
    gatewayRequests: new Counter({
      ...named('gateway_requests_total', 'Requests from gateways, for a snapshot or to catch up.'),
      labelNames: ['kind'],
    }),
    foldChecks: new Counter(named('fold_checks_total', 'Comparisons of the incremental fold with the full fold.')),
    foldDivergences: new Counter(named('fold_divergences_total', 'Comparisons in which the two folds differed.')),
    topics: new Gauge(named('topics', 'Topics held in memory.')),
  };
}
