const SAMPLE = /^[ \t]*([A-Za-z_:][\w:]*)[ \t]*(\{(?:"(?:[^"\\\n]|\\.)*"|[^"}\n])*\})?[ \t]*(\S+)/gm;
const LABEL = /\w+="(?:[^"\\]|\\.)*"/g;

const labelsIn = (text: string): string[] => text.match(LABEL) ?? [];

/** How much a Prometheus counter has grown since the first page that one endpoint gave. */
export class CounterGrowth {
  /** Null until a page has had the counter. */
  total: number | null = null;
  readonly #name: string;
  readonly #labels: readonly string[];
  /** By series, since each may start again by itself. */
  readonly #last = new Map<string, number>();
  #isFirstPage = true;

  /** A name, and optionally labels that a series must have, as in `sent_total{to="bus"}`. */
  constructor(selector: string) {
    this.#name = selector.replace(/\{.*/, '');
    this.#labels = labelsIn(selector);
  }

  read(page: string): void {
    for (const [, name, series = '', text] of page.matchAll(SAMPLE)) {
      const value = Number(text);
      if (name !== this.#name || !Number.isFinite(value)) continue;
      if (!this.#labels.every((label) => labelsIn(series).includes(label))) continue;
      const last = this.#last.get(series) ?? (this.#isFirstPage ? value : 0);
      // A counter goes down only when its process restarts, from zero.
      this.total = (this.total ?? 0) + (value < last ? value : value - last);
      this.#last.set(series, value);
    }
    this.#isFirstPage = false;
  }
}
