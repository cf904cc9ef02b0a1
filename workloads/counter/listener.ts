import type { Service } from '../../stack-api/workload.ts';
import { type Batch, PARTITIONS } from './clicks.ts';
import { type Counts, count, keyOf, NO_COUNTS } from './counts.ts';
import type { CounterDesign, CounterOptions } from './design.ts';

export const LISTENERS = ['analytics', 'billing'] as const;

const GATHER_MS = 100;

/** A service that reads every click at its own pace, through durable consumers that are its alone. */
export function listener(name: (typeof LISTENERS)[number]): Service<CounterOptions, CounterDesign> {
  return async (host) => {
    const store = await host.store();
    await Promise.all(
      PARTITIONS.map(async (partition) => {
        const key = keyOf(name, partition);
        let counts = (await store.get<Counts>(key)) ?? NO_COUNTS;
        const log = await host.log<Batch>(partition);
        await log.consume(
          name,
          async (entries) => {
            const next = count(counts, entries);
            await store.put(key, next);
            counts = next;
          },
          GATHER_MS,
        );
      }),
    );
  };
}
