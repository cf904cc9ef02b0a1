import type { Rules } from '../stack-api/rules.ts';
import type { WireSnapshot } from '../stack-api/wire.ts';

/** The state that one topic's events fold to. The full fold is carried along beside the incremental one, to check it. */
export class TopicState {
  readonly #topic: string;
  readonly #rules: Rules;
  #head = 0;
  #state: unknown;
  #authority: unknown;
  #snapshot: Buffer | undefined;

  constructor(topic: string, rules: Rules) {
    this.#topic = topic;
    this.#rules = rules;
    this.#state = rules.fold([]);
    this.#authority = rules.fold([]);
  }

  get value(): unknown {
    return this.#state;
  }

  /** `earlier` is the history before this event, if the rules need it. */
  advance(data: unknown, earlier: readonly unknown[] | undefined): void {
    const history = earlier && [...earlier, data];
    this.#head++;
    this.#authority = history ? this.#rules.fold(history) : this.#rules.fold([data], this.#authority);
    this.#become(this.#rules.advance(this.#state, data, history ?? []));
  }

  /** Takes up an event that needs no history, by the full fold alone. */
  restore(data: unknown): void {
    this.#head++;
    this.#authority = this.#rules.fold([data], this.#authority);
    this.#become(this.#authority);
  }

  /** Starts again from a whole history. */
  load(history: readonly unknown[]): void {
    this.#head = history.length;
    this.#authority = this.#rules.fold(history);
    this.#become(this.#authority);
  }

  /** Adopts the full fold if the incremental one differs from it, and says whether it did. */
  repair(): boolean {
    if (JSON.stringify(this.#authority) === JSON.stringify(this.#state)) return false;
    this.#become(this.#authority);
    return true;
  }

  /** A `WireSnapshot` as JSON, serialised once however many ask. */
  snapshot(): Buffer {
    const snapshot: WireSnapshot = { topic: this.#topic, throughSequence: this.#head, state: this.#state };
    this.#snapshot ??= Buffer.from(JSON.stringify(snapshot));
    return this.#snapshot;
  }

  #become(state: unknown): void {
    this.#state = state;
    this.#snapshot = undefined;
  }
}
