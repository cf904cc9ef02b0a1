import type { Service } from '../../stack-api/workload.ts';
import { LOGS } from './api.ts';
import type { FeedDesign, FeedOptions } from './design.ts';
import { Graph, isFamous } from './graph.ts';
import { Lists } from './lists.ts';
import { rules } from './new-posts.ts';
import { type Post, referenceTo } from './posts.ts';

/** The store's key for how far the log of posts has been fanned out. */
export const FANNED_OUT_THROUGH = 'fanout-through';

/** The writes to the author's own list and outbox, which the engine makes. */
const AUTHOR_WRITES = 2;
const GATHER_MS = 25;

/** Copies each post's reference to its author's followers, and tells viewers of a famous author's. */
export const fanout: Service<FeedOptions, FeedDesign> = async (host, { seed, options, design, topics }) => {
  const graph = new Graph(seed, options.readers);
  const lists = new Lists(await host.redis());
  const store = await host.store();
  const live = await host.openTopics(rules);
  const log = await host.log<Post>(LOGS.posts);
  let through = (await store.get<number>(FANNED_OUT_THROUGH)) ?? 0;

  async function deliver(post: Post): Promise<void> {
    const followers = graph.followerCount(post.author);
    const audience = design.isPulled(followers) ? [] : graph.followersOf(post.author);
    host.record('writesPerPost', AUTHOR_WRITES + (await lists.push(audience, referenceTo(post))));
    if (isFamous(followers)) {
      const notice = { id: `post-${post.id}`, sentAt: post.atMs, data: { post: post.id } };
      await Promise.all(topics.map((topic) => live.submit(topic, notice)));
    } else host.record('fanOutMs', Date.now() - post.atMs);
  }

  await log.consume(
    'fanout',
    async (entries) => {
      // The posts are pushed together to share a trip to Redis. If one fails all are pushed again, which lists allow
      // for.
      await Promise.all(entries.filter(({ position }) => position > through).map(({ value }) => deliver(value)));
      through = Math.max(through, entries.at(-1)?.position ?? 0);
      await store.put(FANNED_OUT_THROUGH, through);
    },
    GATHER_MS,
  );
};
