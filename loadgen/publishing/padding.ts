import { seededRandom } from '../../contract/random.ts';

const LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789';
/** Larger than a deflate window, so that a compressing server cannot make one message out of the last. */
const POOL_BYTES = 262_144;

/** Gives text to bring a message up to a size. It is random, because a run of one letter would compress to nothing. */
export function padder(seed: number): (bytes: number) => string {
  const random = seededRandom(seed, 'padding');
  let pool: string | undefined;
  let at = 0;
  return (bytes) => {
    if (bytes <= 0) return '';
    pool ??= Array.from({ length: POOL_BYTES }, () => LETTERS[Math.floor(random() * LETTERS.length)]).join('');
    if (at + bytes > pool.length) at = 0;
    at += bytes;
    return pool.slice(at - bytes, at).padEnd(bytes, pool);
  };
}
