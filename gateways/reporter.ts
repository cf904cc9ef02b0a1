import { isDeepStrictEqual } from 'node:util';
import type { ComponentReport } from '../stack-api/component-report.ts';

const REPORT_EVERY_MS = 250;

/** These figures count from the start of the gateway. */
type Readings = Required<Pick<ComponentReport, 'peakUnreadBytes' | 'betweenServers' | 'toViewers'>>;

/**
 * Gathers evictions, the unread peak and message counts, and reports them a few times a second if they have changed.
 */
export class Reporter {
  readonly #report: (report: ComponentReport) => void;
  readonly #read: () => Readings;
  readonly #timer: NodeJS.Timeout = setInterval(() => this.#flush(), REPORT_EVERY_MS);
  readonly #evicted: string[] = [];
  #reported: Readings = { peakUnreadBytes: 0, betweenServers: 0, toViewers: 0 };

  constructor(report: (report: ComponentReport) => void, read: () => Readings) {
    this.#report = report;
    this.#read = read;
  }

  evicted(label: string): void {
    this.#evicted.push(label);
  }

  close(): void {
    clearInterval(this.#timer);
    this.#flush();
  }

  #flush(): void {
    const before = this.#reported;
    const now = this.#read();
    if (this.#evicted.length === 0 && isDeepStrictEqual(now, before)) return;
    this.#reported = now;
    this.#report({
      evicted: this.#evicted.splice(0),
      peakUnreadBytes: now.peakUnreadBytes,
      betweenServers: now.betweenServers - before.betweenServers,
      toViewers: now.toViewers - before.toViewers,
    });
  }
}
