import type { TopicState } from './topic-state.ts';

const MIN_REST_MS = 1000;
/** Resting this many times as long as it worked holds the audit to 2% of a core, however many topics change. */
const REST_PER_WORK = 50;

/** Compares the incremental fold of each changed topic with the full fold, away from the path of an append. */
export class FoldAudit {
  readonly #changed = new Set<TopicState>();
  readonly #onCompared: (diverged: boolean) => void;
  #timer: NodeJS.Timeout;

  constructor(onCompared: (diverged: boolean) => void) {
    this.#onCompared = onCompared;
    this.#timer = this.#schedule(MIN_REST_MS);
  }

  noteChange(state: TopicState): void {
    this.#changed.add(state);
  }

  /** Compares the topics that are left, so that a divergence in the last events is reported too. */
  close(): void {
    clearTimeout(this.#timer);
    this.#compare(Infinity);
  }

  #schedule(restMs: number): NodeJS.Timeout {
    return setTimeout(() => {
      const startMs = performance.now();
      this.#compare(startMs + MIN_REST_MS / REST_PER_WORK);
      this.#timer = this.#schedule(Math.max(MIN_REST_MS, (performance.now() - startMs) * REST_PER_WORK));
    }, restMs);
  }

  /** Topics that are not reached in time are first in the next round. */
  #compare(untilMs: number): void {
    for (const state of this.#changed) {
      this.#changed.delete(state);
      this.#onCompared(state.repair());
      if (performance.now() > untilMs) return;
    }
  }
}
