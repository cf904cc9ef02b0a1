import { count } from '../../contract/quantity-schemas.ts';
import type { ServedWorkload } from '../../stack-api/workload.ts';
import { audit } from './audit.ts';
import { design, type FeedDesign, type FeedOptions } from './design.ts';
import { driver } from './driver.ts';
import { engine } from './engine.ts';
import { fanout } from './fanout.ts';
import { noHedge } from './flaws/no-hedge.ts';
import { perDeviceDedup } from './flaws/per-device-dedup.ts';
import { pushToCelebrities } from './flaws/push-to-celebrities.ts';
import { FAMOUS_FOLLOWERS, FOLLOWS } from './graph.ts';
import { type Banner, type Notice, rules, viewer } from './new-posts.ts';
import { PAGE_SIZE } from './page.ts';
import { predictedSlowPages } from './replica-reads.ts';
import type { ShownPages } from './simulated-readers.ts';

const MAX_READERS = 10_000;

const readers = count
  .refine((users) => users > FOLLOWS && users <= MAX_READERS, `must be from ${FOLLOWS + 1} to ${MAX_READERS}`)
  .default(2000)
  .describe(`The users who post and open, each of whom follows ${FOLLOWS} others. Default 2000.`);

const slowPages = predictedSlowPages(PAGE_SIZE);

export const feed: ServedWorkload<Banner, Notice, FeedOptions, FeedDesign, ShownPages> = {
  description: 'Ranked posts, pushed for most authors and pulled for the famous',
  designViewers: FAMOUS_FOLLOWERS,
  keys: { target: { readers } },
  services: { engine, fanout },
  design,
  needsRedis: true,
  latestOnly: false,
  rules,
  viewer,
  requests: ['open', 'coldOpen', 'post', 'famousPost'],
  driver,
  audit,
  checks: {
    noRepeats: { kind: 'rule', description: 'No reader is shown a post twice, on any device' },
    impressionsLogged: { kind: 'rule', description: 'The impression log equals what readers were shown' },
    listsComplete: { kind: 'rule', description: "Each reader's list has every post that was to be pushed to it" },
    slowPages: { kind: 'share', description: 'Cold pages that waited for a slow read', predicted: slowPages.hedged },
    slowPagesUnhedged: {
      kind: 'share',
      description: 'Cold pages that waited for a slow read, in the control with no hedging',
      predicted: slowPages.unhedged,
    },
    cacheHits: { kind: 'share', description: 'Posts served from the shared cache', predicted: 0.998 },
    scans: { kind: 'share', description: 'Opens by a reader who was away for over seven days' },
    writesPerPost: { kind: 'amount', description: 'References written for each post' },
    fanOutMs: { kind: 'amount', description: "Milliseconds until an ordinary post is in all its followers' lists" },
    candidates: { kind: 'amount', description: 'Posts ranked for each open' },
    pageSize: { kind: 'amount', description: 'Posts on each page', predicted: PAGE_SIZE },
    famousPostsShown: { kind: 'amount', description: "The famous author's posts on each page" },
  },
  flaws: { 'push-to-celebrities': pushToCelebrities, 'per-device-dedup': perDeviceDedup, 'no-hedge': noHedge },
};
