import type { Post } from './posts.ts';
import type { Read } from './replica-reads.ts';

const MAX_POSTS = 100_000;

type PostRead = Read<Post | undefined>;

export interface Fetched {
  readonly posts: readonly (Post | undefined)[];
  /** The reads that this call started. One that joins a read under way costs the store nothing, and is a hit. */
  readonly misses: number;
  /** Whether one of those was slow. */
  readonly wasSlow: boolean;
}

/** A cache that is filled by its misses, so a new post costs one read. When it is full the oldest entry goes. */
export class PostCache {
  readonly #read: (id: number) => Promise<PostRead>;
  readonly #entries = new Map<number, Promise<PostRead>>();

  constructor(read: (id: number) => Promise<PostRead>) {
    this.#read = read;
  }

  warm(posts: readonly Post[]): void {
    for (const post of posts) this.#keep(post.id, Promise.resolve({ value: post, wasSlow: false }));
  }

  async fetch(ids: readonly number[]): Promise<Fetched> {
    const isMiss = ids.map((id) => !this.#entries.has(id));
    const reads = await Promise.all(ids.map((id) => this.#entries.get(id) ?? this.#fill(id)));
    return {
      posts: reads.map(({ value }) => value),
      misses: isMiss.filter(Boolean).length,
      wasSlow: reads.some(({ wasSlow }, index) => wasSlow && isMiss[index]),
    };
  }

  #fill(id: number): Promise<PostRead> {
    const read = this.#read(id);
    read.catch(() => this.#entries.delete(id));
    this.#keep(id, read);
    return read;
  }

  #keep(id: number, read: Promise<PostRead>): void {
    this.#entries.set(id, read);
    if (this.#entries.size <= MAX_POSTS) return;
    const [oldest = id] = this.#entries.keys();
    this.#entries.delete(oldest);
  }
}
