import { Counter, Gauge, Histogram, Registry } from 'prom-client';

/** No label holds a topic, so the number of series is the same for any workload. */
export class EngineMetrics {
  readonly registry: Registry = new Registry();
  readonly events = new Counter(this.#named('events_total', 'Events logged and sent to the gateways.'));
  readonly submissions = new Counter({
    ...this.#named('submissions_total', 'Submissions, by the HTTP status of the answer.'),
    labelNames: ['status'],
  });
  readonly submitSeconds = new Histogram({
    ...this.#named('submit_duration_seconds', 'Time from the arrival of a submission to its answer.'),
    buckets: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5],
  });
  readonly gatewayRequests = new Counter({
    ...this.#named('gateway_requests_total', 'Requests from gateways, for a snapshot or to catch up.'),
    labelNames: ['kind'],
  });
  readonly foldComparisons = new Counter(
    this.#named('fold_checks_total', 'Comparisons of the incremental fold with the full fold.'),
  );
  readonly foldDivergences = new Counter(
    this.#named('fold_divergences_total', 'Comparisons in which the two folds differed.'),
  );
  readonly topics = new Gauge(this.#named('topics', 'Topics held in memory.'));

  #named(name: string, help: string): { name: string; help: string; registers: Registry[] } {
    return { name: `grandstand_engine_${name}`, help, registers: [this.registry] };
  }
}
