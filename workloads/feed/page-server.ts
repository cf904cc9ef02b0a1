import type { RecordCheck } from '../../contract/driver.ts';
import type { Random } from '../../contract/random.ts';
import type { Impressions, Open, Page } from './api.ts';
import type { FeedDesign } from './design.ts';
import type { Graph } from './graph.ts';
import type { Lists } from './lists.ts';
import { type Candidate, choosePage, MODEL_VERSION, needsScan, PAGE_SIZE } from './page.ts';
import { PostCache } from './post-cache.ts';
import type { Post, Posts } from './posts.ts';
import { askReplica, type ReadPolicy, unhedged } from './replica-reads.ts';

export interface PageServerParts {
  readonly graph: Graph;
  readonly lists: Lists;
  readonly posts: Posts;
  readonly design: FeedDesign;
  /** Resolves with their position, once they are in the log. */
  logImpressions(impressions: Impressions): Promise<number>;
  readonly record: RecordCheck;
  /** Decides which reads are slow. */
  readonly random: Random;
}

/** Serves opens. A post is marked seen before it is sent, so a failure can omit it and never repeat it. */
export class PageServer {
  readonly cache: PostCache;
  readonly #parts: PageServerParts;
  /** For each reader, the end of its queue. Two devices that chose at once would choose the same posts. */
  readonly #queues = new Map<number, Promise<unknown>>();

  constructor(parts: PageServerParts) {
    this.#parts = parts;
    this.cache = this.#emptyCache(parts.design.readMiss);
  }

  async open(open: Open): Promise<Page> {
    const { reader } = open;
    const choose = (): Promise<Candidate[]> => this.#choose(open);
    const choosing = this.#queues.get(reader)?.then(choose, choose) ?? choose();
    this.#queues.set(reader, choosing);
    const page = await choosing.finally(() => this.#queues.get(reader) === choosing && this.#queues.delete(reader));
    const ids = page.map(({ reference }) => reference.post);
    const posts = await this.#fetch(ids, open.cache);
    const items = page.flatMap(({ score }, index) => (posts[index] ? [{ post: posts[index], score }] : []));
    const shown = items.map(({ post, score }, index) => [post.id, score, index + 1] as const);
    const position = await this.#parts.logImpressions({ reader, model: MODEL_VERSION, shown });
    return { position, model: MODEL_VERSION, items };
  }

  async #choose({ reader, device, at }: Open): Promise<Candidate[]> {
    const { graph, lists, posts, design, record } = this.#parts;
    const famous = graph.famousFollowedBy(reader).filter((author) => design.isPulled(graph.followerCount(author)));
    const [{ lastOpenMs, list }, fromFamous] = await Promise.all([lists.read(reader), lists.pull(famous)]);
    // A reader's time never goes back, or a post whose seen flag has been dropped would be new again.
    const nowMs = Math.max(at, lastOpenMs);
    const isScan = needsScan(nowMs, lastOpenMs);
    const pulled = isScan ? await lists.pull(graph.followedBy(reader)) : fromFamous;
    const seenFlag = design.seenFlag(device);
    const chosen = choosePage({ nowMs, lastOpenMs, list, pulled, seenFlag, likesOf: posts.likesOf });
    await lists.saveOpen(reader, chosen.change, nowMs);
    record('scans', isScan);
    record('candidates', chosen.candidates);
    return chosen.page;
  }

  async #fetch(ids: readonly number[], cache: Open['cache']): Promise<readonly (Post | undefined)[]> {
    const { design, record } = this.#parts;
    if (cache === 'shared') {
      const { posts, misses } = await this.cache.fetch(ids);
      record('cacheHits', true, ids.length - misses);
      record('cacheHits', false, misses);
      return posts;
    }
    const isControl = cache === 'control';
    const { posts, misses, wasSlow } = await this.#emptyCache(isControl ? unhedged : design.readMiss).fetch(ids);
    // A short page has fewer chances to be slow, and would flatter the share.
    if (misses === PAGE_SIZE) record(isControl ? 'slowPagesUnhedged' : 'slowPages', wasSlow);
    return posts;
  }

  #emptyCache(policy: ReadPolicy): PostCache {
    const { posts, random } = this.#parts;
    return new PostCache((id) => policy(() => askReplica(random, () => posts.get(id))));
  }
}
