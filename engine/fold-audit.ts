import type { TopicState } from './topic-state.ts';

const MIN_REST_MS = 1000;
/** Resting this many times as long as it worked holds the audit to 2% of a core, however many topics change. */
const REST_PER_WORK = 50;

/** Checks the incremental fold of each changed topic against the full fold, away from the path of an append. */
export class FoldAudit {
  readonly #changed = new Set<TopicState>();
  readonly #onChecked: (diverged: boolean) => void;
  #timer: NodeJS.Timeout;

  constructor(onChecked: (diverged: boolean) => void) {
    this.#onChecked = onChecked;
    this.#timer = this.#schedule(MIN_REST_MS);
  }

  noteChange(state: TopicState): void {
    this.#changed.add(state);
  }

  /** Checks what is outstanding, so that a divergence in the last events is reported too. */
  close(): void {
    clearTimeout(this.#timer);
    this.#check(Infinity);
  }

  #schedule(restMs: number): NodeJS.Timeout {
    return setTimeout(() => {
      const startMs = performance.now();
      this.#check(startMs + MIN_REST_MS / REST_PER_WORK);
      this.#timer = this.#schedule(Math.max(MIN_REST_MS, (performance.now() - startMs) * REST_PER_WORK));
    }, restMs);
  }

  /** Topics that are not reached in time are first in the next round. */
  #check(untilMs: number): void {
    for (const state of this.#changed) {
      this.#changed.delete(state);
      this.#onChecked(state.repair());
      if (performance.now() > untilMs) return;
    }
  }
}
