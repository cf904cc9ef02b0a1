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

export const referenceTo = ({ id, atMs }: Post, flags: number = 0): Reference => ({ post: id, atMs, flags });

/** Posts and their counters in Redis, each held once however many lists refer to it. */
export class Posts {
  readonly #redis: Redis;
  #likes: Buffer = Buffer.alloc(0);

  constructor(redis: Redis) {
    this.#redis = redis;
  }

  /** Ids are dense from 1, so they also index the counters. */
  async add(draft: Omit<Post, 'id'>): Promise<Post> {
    const post = { id: await this.#redis.incr(LAST_ID), ...draft };
    await this.#redis.hset(BODIES, post.id, JSON.stringify(post));
    return post;
  }

  async get(id: number): Promise<Post | undefined> {
    const json = await this.#redis.hget(BODIES, String(id));
    return json === null ? undefined : JSON.parse(json);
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
}
