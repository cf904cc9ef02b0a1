import type { LiveTopics, ServiceHost, Store } from '../../stack-api/service.ts';
import type { Service, ServiceSetting } from '../../stack-api/workload.ts';
import { type Batch, PARTITIONS } from './clicks.ts';
import { type Counts, keyOf, NO_COUNTS } from './counts.ts';
import type { CounterDesign, CounterOptions } from './design.ts';
import { rules, type Total } from './total.ts';

const GATHER_MS = 25;

interface Checkpoint extends Counts {
  /** For each link, when its oldest click that is in no published total was made. */
  readonly waitingSince: readonly (readonly [link: string, epochMs: number])[];
}

/**
 * Counts one partition's links. Once it has caught up with the log, it gives a function that publishes their totals.
 */
async function aggregate(
  partition: string,
  { host, store, topics }: { host: ServiceHost; store: Store; topics: LiveTopics<Total> },
  { design, publishEveryMs }: ServiceSetting<CounterOptions, CounterDesign>,
): Promise<(dueAtMs: number) => Promise<void>> {
  const key = keyOf('aggregator', partition);
  const saved = await store.get<Checkpoint>(key);
  let counts: Counts = saved ?? NO_COUNTS;
  const waitingSince = new Map(saved?.waitingSince);
  const submit = (link: string, total: number, sentAt: number): Promise<number> =>
    topics.submit(link, { id: `total-${total}`, sentAt, data: { total } });

  const log = await host.log<Batch>(partition);
  await log.consume(
    'aggregator',
    async (entries) => {
      const before = new Map(counts.totals);
      const next = design.count(counts, entries);
      const fresh = entries.filter(({ position }) => position > counts.through);
      const noteWaiting = (since: Map<string, number>): Map<string, number> => {
        for (const { value } of fresh) since.set(value.link, Math.min(value.at, since.get(value.link) ?? Infinity));
        return since;
      };
      // Counts are stored before they can be published, so that a restart never comes back with less than viewers saw.
      await store.put(key, { ...next, waitingSince: [...noteWaiting(new Map(waitingSince))] } satisfies Checkpoint);
      noteWaiting(waitingSince);
      for (const [link, after] of next.totals)
        for (const total of design.pushes(before.get(link) ?? 0, after)) await submit(link, total, Date.now());
      counts = next;
    },
    GATHER_MS,
  );

  async function publish(link: string, total: number, dueAtMs: number): Promise<void> {
    if (total <= topics.state(link).total) return;
    const sinceMs = waitingSince.get(link) ?? dueAtMs;
    waitingSince.delete(link);
    try {
      // A click is due on screens a period after it was made, so any backlog or outage here shows as delivery age.
      await submit(link, total, Math.min(dueAtMs, sinceMs + publishEveryMs));
    } catch (error) {
      waitingSince.set(link, sinceMs);
      throw error;
    }
  }

  return async (dueAtMs) => {
    await Promise.all(counts.totals.map(([link, total]) => publish(link, total, dueAtMs)));
  };
}

/** Sums each link's clicks, and publishes its total on a timer if it has changed. */
export const aggregator: Service<CounterOptions, CounterDesign> = async (host, setting) => {
  const parts = { host, store: await host.store(), topics: await host.openTopics(rules) };
  const publishers = await Promise.all(PARTITIONS.map((partition) => aggregate(partition, parts, setting)));
  const publishAll = async (dueAtMs: number): Promise<void> => {
    await Promise.all(publishers.map((publish) => publish(dueAtMs)));
  };
  await publishAll(Date.now());
  host.every(setting.publishEveryMs, publishAll);
};
