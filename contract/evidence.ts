/** The limits on what a run keeps as evidence, and how a cause is joined to a server's own words. */

/** A result lists at most so many wronged subscriptions. */
export const MOST_EXAMPLES = 2000;
/** A result has the figures of at most so many topics. */
export const MOST_TOPICS = 100;

/** What can go wrong with the events of one subscription. */
export const WRONGS = ['lost', 'duplicated', 'reordered', 'misrouted', 'corrupted'] as const;
export type Wrong = (typeof WRONGS)[number];

export const BEFORE_WORDS = ': ';
/** The cause under which messages are passed over that say, in one of the usual ways, that something failed. */
export const READS_AS_ERROR = 'it reads like an error';

/** The part of a cause before any words of a server's. It suits only causes whose own words hold no colon. */
export const withoutWords = (cause: string): string => cause.split(BEFORE_WORDS, 1)[0] ?? '';
