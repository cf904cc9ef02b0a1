import type { Service } from '../../contract/workload.ts';
import { type Batch, batchSchema, CLICKS_PATH, PARTITIONS, partitionOf } from './clicks.ts';
import type { CounterDesign, CounterOptions } from './design.ts';

/** Takes batches of clicks, and answers once they are in the log. */
export const intake: Service<CounterOptions, CounterDesign> = async (host) => {
  const logs = new Map(await Promise.all(PARTITIONS.map(async (name) => [name, await host.log<Batch>(name)] as const)));
  host.route('POST', CLICKS_PATH, async (request) => {
    const batch = await request.body(batchSchema);
    const partition = partitionOf(batch.link);
    const receipt = await logs.get(partition)?.append(batch, batch.id);
    if (!receipt?.isRepeat) host.countInputs(batch.users.length);
    return { partition, ...receipt };
  });
};
