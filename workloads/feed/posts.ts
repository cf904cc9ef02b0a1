import type { Redis } from 'ioredis';
import type { Reference } from './references.ts';

const BODIES = 'posts';
const LAST_ID = 'posts:last';
const LIKES = 'posts:likes';
const COUNTER_BYTES = 4;

export interface Post {
  readonly id: number;
  readonly author: number;
  readonly atMs: number;
  readonly text: string;
}

interface Batch {
  readonly ids: string[];
  readonly bodies: Promise<(string | null)[]>;
}

export const referenceTo = ({ id, atMs }: Post, flags: number = 0): Reference => ({ post: id, atMs, flags });

/** Posts and their counters in Redis, each held once however many lists refer to it. */
export class Posts {
  readonly #redis: Redis;
  #likes: Buffer = Buffer.alloc(0);
  #batch: Batch | undefined;

  constructor(redis: Redis) {
    this.#redis = redis;
  }

  /** Ids are dense from 1, so they also index the counters. */
  async add(draft: Omit<Post, 'id'>): Promise<Post> {
    const post = { id: await this.#redis.incr(LAST_ID), ...draft };
    await this.#redis.hset(BODIES, post.id, JSON.stringify(post));
    return post;
  }

  /** Reads that are asked for together share one command, since a cold page asks for 90. */
  async get(id: number): Promise<Post | undefined> {
    this.#batch ??= this.#startBatch();
    const index = this.#batch.ids.push(String(id)) - 1;
    const json = (await this.#batch.bodies)[index];
    return json ? JSON.parse(json) : undefined;
  }

  async like(id: number): Promise<void> {
    await this.#redis.bitfield(LIKES, 'INCRBY', 'u32', `#${id}`, 1);
  }

  /** Ranking reads a copy of all the counters, where asking Redis would cost 500 reads for each open. */
  async refreshLikes(): Promise<void> {
    this.#likes = (await this.#redis.getBuffer(LIKES)) ?? Buffer.alloc(0);
  }

  readonly likesOf = (id: number): number =>
    (id + 1) * COUNTER_BYTES <= this.#likes.length ? this.#likes.readUInt32BE(id * COUNTER_BYTES) : 0;

  #startBatch(): Batch {
    const ids: string[] = [];
    const bodies = Promise.resolve().then(() => {
      this.#batch = undefined;
      return this.#redis.hmget(BODIES, ...ids);
    });
    return { ids, bodies };
  }
}
