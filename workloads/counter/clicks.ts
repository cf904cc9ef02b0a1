import { z } from 'zod';
import { deriveSeed } from '../../contract/random.ts';
import { epochMsOrNow } from '../../stack-api/requests.ts';
import { TOPIC_PATTERN } from '../../stack-api/wire.ts';

export const CLICKS_PATH = '/v1/clicks';
export const MAX_BATCH = 100;

export const batchSchema = z.strictObject({
  /** A batch that is sent again with the same id and link is logged once. */
  id: z.string().regex(/^[\w-]{1,64}$/, 'An id is 1 to 64 letters, digits, hyphens and underscores.'),
  /** Each link is a topic. */
  link: z.string().regex(TOPIC_PATTERN, 'A link is 1 to 64 letters, digits, hyphens and underscores.'),
  /** When the clicks were made. */
  at: epochMsOrNow,
  /** The user who made each click. */
  users: z.array(z.int().min(0)).min(1).max(MAX_BATCH, `A batch holds at most ${MAX_BATCH} clicks.`),
});

export type Batch = z.output<typeof batchSchema>;

/** The logs that clicks are shared among. */
export const PARTITIONS: readonly string[] = ['clicks-0', 'clicks-1', 'clicks-2', 'clicks-3'];

/** All of a link's clicks go to one partition, so one offset says how far it has been counted. */
export function partitionOf(link: string): string {
  return PARTITIONS[deriveSeed(0, link) % PARTITIONS.length] ?? '';
}
