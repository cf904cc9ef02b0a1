import type { ComponentReport } from '../contract/stack.ts';

const REPORT_EVERY_MS = 250;

/** Gathers evictions and the unread peak, and passes them on a few times a second when there is news. */
export class Reporter {
  readonly #report: (report: ComponentReport) => void;
  readonly #peakUnreadBytes: () => number;
  readonly #timer: NodeJS.Timeout = setInterval(() => this.#flush(), REPORT_EVERY_MS);
  readonly #evicted: string[] = [];
  #reportedPeakBytes = 0;

  constructor(report: (report: ComponentReport) => void, peakUnreadBytes: () => number) {
    this.#report = report;
    this.#peakUnreadBytes = peakUnreadBytes;
  }

  evicted(label: string): void {
    this.#evicted.push(label);
  }

  close(): void {
    clearInterval(this.#timer);
    this.#flush();
  }

  #flush(): void {
    const peakUnreadBytes = this.#peakUnreadBytes();
    if (this.#evicted.length === 0 && peakUnreadBytes === this.#reportedPeakBytes) return;
    this.#reportedPeakBytes = peakUnreadBytes;
    this.#report({ evicted: this.#evicted.splice(0), peakUnreadBytes });
  }
}
