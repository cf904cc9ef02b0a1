import { seededRandom } from '../../contract/random.ts';
import { FOLLOWS, type Graph } from './graph.ts';
import type { Lists } from './lists.ts';
import { DAY_MS, KEPT_MS, MAX_CANDIDATES } from './page.ts';
import { type Post, type Posts, referenceTo } from './posts.ts';
import type { Reference } from './references.ts';

const HISTORY_MS = 10 * DAY_MS;
/** One reader in this many last opened before the history began, and so gets a scan. */
const AWAY_EVERY = 50;

/** Writes ten days of posts, so that a run's first open already has a full set of candidates. Gives the posts. */
export async function writeHistory(
  { graph, lists, posts }: { graph: Graph; lists: Lists; posts: Posts },
  seed: number,
  nowMs: number,
): Promise<Post[]> {
  const random = seededRandom(seed, 'history');
  const count = Math.ceil(((MAX_CANDIDATES * graph.readers) / FOLLOWS) * (HISTORY_MS / KEPT_MS));
  const history = await Promise.all(
    Array.from({ length: count }, async (_, index) => {
      const author = 1 + Math.floor(random() * graph.readers);
      const atMs = nowMs - Math.round(HISTORY_MS * (1 - index / count));
      const post = await posts.add({ author, atMs, text: `Old post ${index}` });
      await lists.addToOutbox(author, referenceTo(post));
      return post;
    }),
  );

  const kept = Array.from({ length: graph.readers }, (): Reference[] => []);
  for (const post of history.filter(({ atMs }) => atMs >= nowMs - KEPT_MS)) {
    const reference = referenceTo(post);
    for (const follower of graph.followersOf(post.author)) kept[follower - 1]?.push(reference);
  }
  await Promise.all(
    kept.map((appended, index) => {
      const lastOpenMs = nowMs - (index % AWAY_EVERY === 0 ? HISTORY_MS : DAY_MS);
      return lists.saveOpen(index + 1, { replaced: [], appended, droppedFromHead: 0 }, lastOpenMs);
    }),
  );
  return history;
}
