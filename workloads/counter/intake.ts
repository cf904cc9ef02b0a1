import { Rejection, type Service } from '../../stack-api/workload.ts';
import { type Batch, batchSchema, CLICKS_PATH, PARTITIONS, partitionOf } from './clicks.ts';
import type { CounterDesign, CounterOptions } from './design.ts';

/** Takes batches of clicks, and answers once they are in the log. */
export const intake: Service<CounterOptions, CounterDesign> = async (host, { topics }) => {
  const links = new Set(topics);
  const logs = new Map(await Promise.all(PARTITIONS.map(async (name) => [name, await host.log<Batch>(name)] as const)));
  host.route('POST', CLICKS_PATH, async (request) => {
    const batch = await request.body(batchSchema);
    // Totals are stored as one small value, which links that nobody declared could grow without limit.
    if (!links.has(batch.link)) throw new Rejection('link', 'There is no such link.', 404);
    const partition = partitionOf(batch.link);
    // Links share a partition, and one's ids must not shut out another's.
    const receipt = await logs.get(partition)?.append(batch, `${batch.link}:${batch.id}`);
    if (!receipt?.isRepeat) host.countInputs(batch.users.length);
    return { partition, ...receipt };
  });
};
