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
export interface Opening {
  readonly nowMs: number;
  readonly lastOpenMs: number;
  /** In order of arrival. A post may be in it twice, since fan-out is at least once. */
  readonly list: PackedReferences;
  /** From authors' outboxes: the famous ones', or after a long absence everyone's. */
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

/** To be applied in this order. Pushes only append, so any that come meanwhile move no index. */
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

/** Roughly the oldest first. */
function candidatesOf({ nowMs, lastOpenMs, list, pulled, seenFlag, likesOf }: Opening): Candidate[] {
  // A seen flag goes only with a post of before this time, and so no post outlives its flag.
  const sinceMs = needsScan(nowMs, lastOpenMs) ? lastOpenMs : nowMs - KEPT_MS;
  taken.clear();
  for (let index = 0; index < list.length; index++) if (list.flags(index) & seenFlag) taken.add(list.post(index));
  const candidates: Candidate[] = [];
  for (const source of [list, pulled])
    for (let index = 0; index < source.length; index++) {
      if (source.atMs(index) < sinceMs || !taken.add(source.post(index))) continue;
      const reference = source.at(index);
      const score = scoreOf(likesOf(reference.post), nowMs - reference.atMs);
      candidates.push({ reference, index: source === list ? index : undefined, score });
    }
  if (candidates.length <= MAX_CANDIDATES) return candidates;
  return candidates.sort((a, b) => ownFirst(b, a) || a.reference.atMs - b.reference.atMs).slice(-MAX_CANDIDATES);
}

const ownFirst = (a: Candidate, b: Candidate): number => (b.reference.flags & OWN) - (a.reference.flags & OWN);

const byRank = (a: Candidate, b: Candidate): number =>
  ownFirst(a, b) || b.score - a.score || b.reference.post - a.reference.post;

/** Newer posts mostly score higher, so from that end most candidates cost one comparison. */
function bestOf(candidates: readonly Candidate[]): Candidate[] {
  const page: Candidate[] = [];
  for (const candidate of candidates.toReversed()) {
    const last = page[PAGE_SIZE - 1];
    if (last !== undefined && byRank(last, candidate) < 0) continue;
    page.splice(page.findLastIndex((better) => byRank(better, candidate) < 0) + 1, 0, candidate);
    if (page.length > PAGE_SIZE) page.pop();
  }
  return page;
}

/** The best of the newest unseen posts, with the reader's own on top, and what makes the list remember them. */
export function choosePage(opening: Opening): { page: Candidate[]; candidates: number; change: ListChange } {
  const { list, nowMs, seenFlag } = opening;
  const candidates = candidatesOf(opening);
  const page = bestOf(candidates);
  const replaced: [number, Reference][] = [];
  const appended: Reference[] = [];
  for (const { reference, index } of page) {
    const seen = { ...reference, flags: reference.flags | seenFlag };
    if (index === undefined) appended.push(seen);
    else replaced.push([index, seen]);
  }
  let droppedFromHead = 0;
  while (droppedFromHead < list.length && list.atMs(droppedFromHead) < nowMs - KEPT_MS) droppedFromHead++;
  return { page, candidates: candidates.length, change: { replaced, appended, droppedFromHead } };
}
