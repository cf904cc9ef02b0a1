import { z } from 'zod';
import { epochMsOrNow } from '../../stack-api/requests.ts';
import type { Post } from './posts.ts';

export const PATHS = { posts: '/v1/posts', opens: '/v1/opens', likes: '/v1/likes' } as const;
export const LOGS = { posts: 'posts', impressions: 'impressions' } as const;
export const DEVICES = 3;

const MAX_TEXT = 280;

export const postSchema = z.strictObject({
  author: z.int().min(0),
  text: z.string().min(1, 'A post needs text.').max(MAX_TEXT, `A post holds at most ${MAX_TEXT} characters.`),
  at: epochMsOrNow,
});

export const openSchema = z.strictObject({
  reader: z.int().min(0),
  device: z
    .int()
    .min(0)
    .max(DEVICES - 1, `Devices are numbered 0 to ${DEVICES - 1}.`),
  /** `cold` serves it from an empty cache, as a new server would. `control` also leaves the misses unhedged. */
  cache: z.enum(['shared', 'cold', 'control']).default('shared'),
  at: epochMsOrNow,
});

export const likeSchema = z.strictObject({ post: z.int().min(1) });

export type Open = z.output<typeof openSchema>;

export interface Page {
  /** The entry of the log that holds its impressions, among those of other pages. */
  readonly position: number;
  readonly model: number;
  readonly items: readonly { readonly post: Post; readonly score: number }[];
}

/** One page's part of an entry of the impression log. Ranks are from 1. */
export interface Impressions {
  readonly reader: number;
  readonly model: number;
  readonly shown: readonly (readonly [post: number, score: number, rank: number])[];
}
