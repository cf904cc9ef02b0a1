/** Prometheus usually scrapes at least this often, and a build should not wait for a slower scraper. */
const LONGEST_WAIT_MS = 15_000;
const SLACK_MS = 2000;

/** Times the gaps between scrapes, to work out how long the final figures are worth serving. */
export class ScrapeIntervals {
  #lastAtMs: number | undefined;
  #longestGapMs: number | undefined;

  scraped(atMs: number): void {
    if (this.#lastAtMs !== undefined) this.#longestGapMs = Math.max(this.#longestGapMs ?? 0, atMs - this.#lastAtMs);
    this.#lastAtMs = atMs;
  }

  /** Long enough for the next scrape to be late, or to be skipped once. Zero if nobody has scraped. */
  get waitMs(): number {
    if (this.#lastAtMs === undefined) return 0;
    return Math.min(LONGEST_WAIT_MS, 2 * (this.#longestGapMs ?? Infinity) + SLACK_MS);
  }
}
