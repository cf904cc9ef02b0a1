const MOST_CHARACTERS = 160;
/** Words that hold an id differ for each viewer, and would make as many counters. */
const MOST_QUOTES_PER_CAUSE = 5;

/** Puts a server's own words after the cause of a failure, within bounds. */
export class QuotedCauses {
  readonly #quotes = new Map<string, Set<string>>();

  cause(cause: string, words: string): string {
    if (words === '') return cause;
    // Only a whole secret can be found and blanked, so no word is cut short.
    const shortened =
      words.length > MOST_CHARACTERS ? `${words.slice(0, MOST_CHARACTERS + 1).replace(/\S*$/, '')}…` : words;
    const quote = shortened.replace(/[\s\p{Cc}\p{Cf}]+/gu, ' ').trim();
    const quotes = this.#quotes.get(cause) ?? new Set();
    if (quote === '' || quote === '…' || (quotes.size === MOST_QUOTES_PER_CAUSE && !quotes.has(quote))) return cause;
    this.#quotes.set(cause, quotes.add(quote));
    return `${cause}: ${quote}`;
  }
}
