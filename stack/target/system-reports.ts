import type { Measurements } from '../../contract/result.ts';
import { amplificationOf } from '../../runner/targets/amplification.ts';
import type { ComponentReport } from '../../stack-api/component-report.ts';

/** Adds up what the bundled system's components report of themselves. */
export class SystemReports {
  readonly figures = { peakUnreadBytes: 0, foldDivergences: 0, crashes: 0 };
  #inputs = 0;
  #betweenServers = 0;
  #toViewers = 0;

  add({
    peakUnreadBytes = 0,
    foldDivergences = 0,
    inputs = 0,
    betweenServers = 0,
    toViewers = 0,
  }: ComponentReport): void {
    this.figures.peakUnreadBytes = Math.max(this.figures.peakUnreadBytes, peakUnreadBytes);
    this.figures.foldDivergences += foldDivergences;
    this.#inputs += inputs;
    this.#betweenServers += betweenServers;
    this.#toViewers += toViewers;
  }

  /** `spanMs` is how long the load has lasted. */
  amplification(spanMs: number): Measurements['amplification'] {
    const counts = { inputs: this.#inputs, betweenServers: this.#betweenServers, toViewers: this.#toViewers };
    return amplificationOf(counts, spanMs);
  }
}
