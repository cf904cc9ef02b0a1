import { messageOf } from '../../contract/errors.ts';
import { seededRandom } from '../../contract/random.ts';
import type { Route } from '../../stack-api/service.ts';
import { Rejection, type Service } from '../../stack-api/workload.ts';
import { Batches } from '../batches.ts';
import { type Impressions, LOGS, likeSchema, openSchema, PATHS, postSchema } from './api.ts';
import type { FeedDesign, FeedOptions } from './design.ts';
import { Graph } from './graph.ts';
import { writeHistory } from './history.ts';
import { Lists } from './lists.ts';
import { PageServer } from './page-server.ts';
import { type Post, Posts, referenceTo } from './posts.ts';
import { OWN } from './references.ts';

const REFRESH_LIKES_MS = 1000;
/** Keeps an entry well under the log's limit of 1 MB. */
const MAX_PAGES_PER_ENTRY = 500;

/** Takes posts and likes, and serves opens. */
export const engine: Service<FeedOptions, FeedDesign> = async (host, { seed, options, design }) => {
  const redis = await host.redis();
  const [graph, lists, posts] = [new Graph(seed, options.readers), new Lists(redis), new Posts(redis)];
  const postLog = await host.log<Post>(LOGS.posts);
  const impressionLog = await host.log<Impressions[]>(LOGS.impressions);
  const impressions = new Batches(MAX_PAGES_PER_ENTRY, async (pages: Impressions[]) => {
    const { position } = await impressionLog.append(pages);
    return () => position;
  });
  const logImpressions = (page: Impressions): Promise<number> => impressions.add(page);
  const random = seededRandom(seed, 'slow reads');
  const pageServer = new PageServer({ graph, lists, posts, design, logImpressions, record: host.record, random });
  // After a restart the history is there already, and the cache starts cold.
  if ((await posts.get(1)) === undefined)
    pageServer.cache.warm(await writeHistory({ graph, lists, posts }, seed, Date.now()));
  host.every(REFRESH_LIKES_MS, () => posts.refreshLikes());

  function requireUser(field: string, user: number): void {
    if (user > graph.readers)
      throw new Rejection(field, `There is no user ${user}. The last is ${graph.readers}.`, 404);
  }

  function onPost(path: string, route: Route): void {
    host.route('POST', path, async (request) => {
      try {
        return await route(request);
      } catch (error) {
        if (error instanceof Rejection || redis.status === 'ready') throw error;
        throw new Rejection('redis', `Redis is unavailable (${messageOf(error)}).`, 503);
      }
    });
  }

  onPost(PATHS.posts, async (request) => {
    const { author, text, at } = await request.body(postSchema);
    requireUser('author', author);
    const post = await posts.add({ author, text, atMs: at });
    // The author's copy does not wait for fan-out, so it is there for any open that follows the answer.
    await Promise.all([lists.push([author], referenceTo(post, OWN)), lists.addToOutbox(author, referenceTo(post))]);
    await postLog.append(post);
    host.countInputs(1);
    return post;
  });

  onPost(PATHS.opens, async (request) => {
    const open = await request.body(openSchema);
    requireUser('reader', open.reader);
    return pageServer.open(open);
  });

  onPost(PATHS.likes, async (request) => {
    const { post } = await request.body(likeSchema);
    if ((await posts.get(post)) === undefined) throw new Rejection('post', `There is no post ${post}.`, 404);
    await posts.like(post);
    return { post };
  });
};
