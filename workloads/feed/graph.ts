import { seededRandom } from '../../contract/random.ts';

export const FOLLOWS = 400;
export const FAMOUS_AUTHOR = 0;
export const FAMOUS_FOLLOWERS = 40_000;
const MAX_PUSHED_FOLLOWERS = 20_000;

export const isFamous = (followers: number): boolean => followers > MAX_PUSHED_FOLLOWERS;

/**
 * Who follows whom, computed so that every process agrees without storing it. Readers are numbered from 1 round a ring,
 * and each follows those at the same 400 seeded distances, so each also has 400 followers. All follow the famous
 * author, whose other followers never post or open.
 */
export class Graph {
  readonly readers: number;
  readonly #distances: readonly number[];

  constructor(seed: number, readers: number) {
    const random = seededRandom(seed, 'follows');
    const distances = new Set<number>();
    while (distances.size < FOLLOWS) distances.add(1 + Math.floor(random() * (readers - 1)));
    this.readers = readers;
    this.#distances = [...distances];
  }

  followerCount(author: number): number {
    return author === FAMOUS_AUTHOR ? FAMOUS_FOLLOWERS : FOLLOWS;
  }

  followersOf(author: number): number[] {
    if (author === FAMOUS_AUTHOR) return Array.from({ length: FAMOUS_FOLLOWERS }, (_, index) => index + 1);
    return this.#distances.map((distance) => this.#along(author, this.readers - distance));
  }

  followedBy(reader: number): number[] {
    if (reader === FAMOUS_AUTHOR) return [];
    return [FAMOUS_AUTHOR, ...this.#distances.map((distance) => this.#along(reader, distance))];
  }

  /** The only followed accounts that can be large enough to be pulled. */
  famousFollowedBy(reader: number): number[] {
    return reader === FAMOUS_AUTHOR ? [] : [FAMOUS_AUTHOR];
  }

  #along(reader: number, distance: number): number {
    return ((reader - 1 + distance) % this.readers) + 1;
  }
}
