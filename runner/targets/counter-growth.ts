import { seriesIn } from '../metrics/prometheus-text.ts';

/** How much a Prometheus counter has grown since the first page that one endpoint gave. */
export class CounterGrowth {
  /** Null until a page has had the counter. */
  total: number | null = null;
  readonly #selector: string;
  /** By series, since each may start again by itself. */
  readonly #last = new Map<string, number>();
  #isFirstPage = true;

  constructor(selector: string) {
    this.#selector = selector;
  }

  read(page: string): void {
    for (const { labels, value } of seriesIn(page, this.#selector)) {
      if (!Number.isFinite(value)) continue;
      const last = this.#last.get(labels) ?? (this.#isFirstPage ? value : 0);
      // A counter goes down only when its process restarts, from zero.
      this.total = (this.total ?? 0) + (value < last ? value : value - last);
      this.#last.set(labels, value);
    }
    this.#isFirstPage = false;
  }
}
