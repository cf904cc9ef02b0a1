import { PostSet } from './post-set.ts';
import { OWN, type PackedReferences, type Reference } from './references.ts';

export const PAGE_SIZE = 30;
export const MAX_CANDIDATES = 500;
export const DAY_MS = 86_400_000;
export const KEPT_MS = 7 * DAY_MS;
/** Names the formula in `scoreOf`, for the impression log. */
export const MODEL_VERSION = 1;

const HOUR_MS = 3_600_000;

/** All that one open is decided from. */
export interface PageInputs {
  readonly nowMs: number;
  readonly lastOpenMs: number;
  /** The reader's list in order of arrival. A post may be in it twice, since fan-out is at least once. */
  readonly list: PackedReferences;
  /** Posts from the outboxes of famous authors, or of all followed authors after a long absence. */
  readonly pulled: PackedReferences;
  readonly seenFlag: number;
  likesOf(post: number): number;
}

export interface Candidate {
  readonly reference: Reference;
  /** Its place in the list, or `undefined` if it was pulled. */
  readonly index: number | undefined;
  readonly score: number;
}

/** Changes to a reader's list, to be applied in this order. Pushes only append, so they move no index meanwhile. */
export interface ListChange {
  readonly replaced: readonly (readonly [index: number, reference: Reference])[];
  readonly appended: readonly Reference[];
  readonly droppedFromHead: number;
}

/** Whether posts have left the list that the reader never had the chance to see. */
export const needsScan = (nowMs: number, lastOpenMs: number): boolean => nowMs - lastOpenMs > KEPT_MS;

function scoreOf(likes: number, ageMs: number): number {
  const hours = Math.max(0, ageMs) / HOUR_MS + 2;
  return Math.round((1e6 * (1 + likes)) / (hours * Math.sqrt(hours)));
}

const taken = new PostSet();

/** Gives the places in `all` of the posts that may be shown, roughly the oldest first. */
function candidatesOf(all: PackedReferences, { nowMs, lastOpenMs, seenFlag }: PageInputs): number[] {
  // A seen flag is dropped only for posts from before this time, so a post that was shown is never a candidate again.
  const sinceMs = needsScan(nowMs, lastOpenMs) ? lastOpenMs : nowMs - KEPT_MS;
  taken.clear();
  for (let at = 0; at < all.length; at++) if (all.flags(at) & seenFlag) taken.add(all.post(at));
  const places: number[] = [];
  for (let at = 0; at < all.length; at++) if (all.atMs(at) >= sinceMs && taken.add(all.post(at))) places.push(at);
  if (places.length <= MAX_CANDIDATES) return places;
  places.sort((a, b) => (all.flags(a) & OWN) - (all.flags(b) & OWN) || Math.sign(all.atMs(a) - all.atMs(b)));
  return places.slice(-MAX_CANDIDATES);
}

const byRank = (a: Candidate, b: Candidate): number =>
  (b.reference.flags & OWN) - (a.reference.flags & OWN) || b.score - a.score || b.reference.post - a.reference.post;

/** Newer posts mostly score higher, so from that end most candidates cost one comparison and no allocation. */
function bestOf(all: PackedReferences, places: readonly number[], { list, nowMs, likesOf }: PageInputs): Candidate[] {
  const page: Candidate[] = [];
  for (const at of places.toReversed()) {
    const score = scoreOf(likesOf(all.post(at)), nowMs - all.atMs(at));
    if (score < (page[PAGE_SIZE - 1]?.score ?? 0) && !(all.flags(at) & OWN)) continue;
    const candidate = { reference: all.at(at), index: at < list.length ? at : undefined, score };
    page.splice(page.findLastIndex((better) => byRank(better, candidate) < 0) + 1, 0, candidate);
    if (page.length > PAGE_SIZE) page.pop();
  }
  return page;
}

/** The best of the newest unseen posts, with the reader's own on top, and what makes the list remember them. */
export function choosePage(inputs: PageInputs): { page: Candidate[]; candidates: number; change: ListChange } {
  const { list, pulled, nowMs, seenFlag } = inputs;
  const all = list.concat(pulled);
  const candidates = candidatesOf(all, inputs);
  const page = bestOf(all, candidates, inputs);
  const replaced: [number, Reference][] = [];
  const appended: Reference[] = [];
  for (const { reference, index } of page) {
    const seen = { post: reference.post, atMs: reference.atMs, flags: reference.flags | seenFlag };
    if (index === undefined) appended.push(seen);
    else replaced.push([index, seen]);
  }
  let droppedFromHead = 0;
  while (droppedFromHead < list.length && list.atMs(droppedFromHead) < nowMs - KEPT_MS) droppedFromHead++;
  return { page, candidates: candidates.length, change: { replaced, appended, droppedFromHead } };
}
