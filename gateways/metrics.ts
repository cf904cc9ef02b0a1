import { Counter, Gauge, Histogram, Registry } from 'prom-client';

const PREFIX = 'grandstand_gateway_';

/** What the hot paths keep as plain numbers, and a scrape reads. */
export interface Readings {
  viewers(): number;
  topics(): number;
  deliveries(): number;
  snapshotRequests(): Readonly<Record<string, number>>;
  unreadBytes(): number;
  longestWaitMs(): number;
  isUpstreamConnected(): boolean;
}

export class GatewayMetrics {
  readonly registry: Registry = new Registry();
  readonly slowDrops: Counter = this.#counter('slow_drops_total', 'Viewers evicted for leaving too much unread.');
  readonly originFetches: Counter = this.#counter('origin_fetches_total', 'Snapshots asked of the engine.');
  readonly upstreamRepairs: Counter = this.#counter(
    'upstream_repairs_total',
    'Events that came by catch-up because the live subject lost them.',
  );
  readonly fanOutAge: Histogram = new Histogram({
    ...this.#describe('fanout_age_seconds', "From an event's sentAt to the end of its fan-out, once for each event."),
    buckets: [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 30],
  });

  expose(read: Readings): void {
    this.#gauge('viewers', 'Open viewer connections.', read.viewers);
    this.#gauge('topics', 'Topics with an upstream subscription.', read.topics);
    this.#gauge('upstream_connected', '1 while the link to NATS is up.', () => Number(read.isUpstreamConnected()));
    this.#gauge('unread_bytes', 'Bytes sent to viewers and not yet acknowledged.', read.unreadBytes);
    this.#gauge(
      'oldest_undelivered_seconds',
      'The longest that any viewer is known to have left something unread. Zero between events.',
      () => read.longestWaitMs() / 1000,
    );
    new Counter({
      ...this.#describe('deliveries_total', 'Events written to viewers.'),
      collect() {
        this.reset();
        this.inc(read.deliveries());
      },
    });
    new Counter({
      ...this.#describe('snapshot_requests_total', 'Snapshot requests, by what the cache made of them.'),
      labelNames: ['cache'],
      collect() {
        this.reset();
        for (const [cache, count] of Object.entries(read.snapshotRequests())) this.inc({ cache }, count);
      },
    });
  }

  #describe(name: string, help: string): { name: string; help: string; registers: Registry[] } {
    return { name: PREFIX + name, help, registers: [this.registry] };
  }

  #counter(name: string, help: string): Counter {
    return new Counter(this.#describe(name, help));
  }

  #gauge(name: string, help: string, read: () => number): void {
    new Gauge({
      ...this.#describe(name, help),
      collect() {
        this.set(read());
      },
    });
  }
}
