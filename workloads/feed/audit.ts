import type { RecordCheck } from '../../contract/driver.ts';
import type { LogReader } from '../../stack-api/service.ts';
import type { SystemAudit } from '../../stack-api/workload.ts';
import { type Impressions, LOGS } from './api.ts';
import type { FeedOptions } from './design.ts';
import { FANNED_OUT_THROUGH } from './fanout.ts';
import { FAMOUS_AUTHOR, Graph } from './graph.ts';
import { Lists } from './lists.ts';
import type { Banner } from './new-posts.ts';
import type { Post } from './posts.ts';
import { digestOf, type ShownPages } from './simulated-readers.ts';

/** Each page that was shown must be in the log as it was shown, and each other entry be that of a failed open. */
export async function auditImpressions(
  log: LogReader<Impressions[]>,
  notes: readonly ShownPages[],
  record: RecordCheck,
): Promise<void> {
  const unclaimed = new Map<number, { reader: number; digest: string }[]>();
  await log.replay(0, (entries) => {
    for (const { position, value } of entries)
      unclaimed.set(
        position,
        value.map((page) => ({ reader: page.reader, digest: digestOf(page) })),
      );
  });
  for (const [position, digest] of notes.flatMap(({ pages }) => pages)) {
    const logged = unclaimed.get(position) ?? [];
    const at = logged.findIndex((page) => page.digest === digest);
    record('impressionsLogged', at !== -1);
    if (at !== -1) logged.splice(at, 1);
  }
  const failedOpens = new Map<number, number>();
  for (const reader of notes.flatMap(({ doubtful }) => doubtful))
    failedOpens.set(reader, (failedOpens.get(reader) ?? 0) + 1);
  for (const { reader } of [...unclaimed.values()].flat()) {
    const left = failedOpens.get(reader) ?? 0;
    failedOpens.set(reader, left - 1);
    if (left <= 0) record('impressionsLogged', false);
  }
}

/**
 * Reads the graph from each follower's side, so that it shares no lookup with fan-out, which starts from the author.
 */
async function auditLists(system: SystemAudit<Banner, FeedOptions, ShownPages>): Promise<void> {
  const byAuthor = new Map<number, number[]>();
  const log = await system.log<Post>(LOGS.posts);
  const end = await log.replay(0, (entries) => {
    for (const { value } of entries) byAuthor.set(value.author, [...(byAuthor.get(value.author) ?? []), value.id]);
  });
  byAuthor.delete(FAMOUS_AUTHOR);
  const store = await system.store();
  await system.until(async () => ((await store.get<number>(FANNED_OUT_THROUGH)) ?? 0) >= end);

  const graph = new Graph(system.seed, system.options.readers);
  const lists = new Lists(await system.redis());
  for (let reader = 1; reader <= graph.readers; reader++) {
    const owed = [reader, ...graph.followedBy(reader)].flatMap((author) => byAuthor.get(author) ?? []);
    if (owed.length === 0) continue;
    const held = new Set([...(await lists.read(reader)).list].map(({ post }) => post));
    const hasAll = owed.every((post) => held.has(post));
    system.record('listsComplete', hasAll);
  }
}

export async function audit(system: SystemAudit<Banner, FeedOptions, ShownPages>): Promise<void> {
  await auditLists(system);
  await auditImpressions(await system.log(LOGS.impressions), system.notes, system.record);
}
