import type { Counter } from '../tally/tally.ts';

const QUOTED = /"(\\.|[^"\\])*"/g;
/** RFC 9211 gives each cache's name, and then says in a parameter whether it answered or forwarded the request. */
const OUTCOME_PARAMETER = /;\s*(hit|fwd)\s*(;|=|$)/;
const HIT_PARAMETER = /;\s*hit(=\?1)?\s*(;|$)/;
const HOST_NAMES = /\bfrom\s.*|\S+\.\S+/g;
const HIT_WORDS = new Set(['hit', 'stale', 'updating']);
/** Any of these beside a hit means that the origin was asked, as in `TCP_REFRESH_HIT` or `hit-for-pass`. */
const MISS_WORDS = new Set(['miss', 'pass', 'bypass', 'refresh', 'revalidated', 'expired']);

function isHit(entry: string): boolean {
  if (OUTCOME_PARAMETER.test(entry)) return HIT_PARAMETER.test(entry);
  const words = entry.replace(HOST_NAMES, '').split(/[^a-z]+/);
  return words.some((word) => HIT_WORDS.has(word)) && !words.some((word) => MISS_WORDS.has(word));
}

/** How a reply is counted, given its cache header. Where several caches are listed, one hit left the origin alone. */
export function cacheCounter(mark: string | undefined): Counter {
  if (mark === undefined) return 'snapshot:unmarked';
  return mark.toLowerCase().replace(QUOTED, '').split(',').some(isHit) ? 'snapshot:hit' : 'snapshot:miss';
}
