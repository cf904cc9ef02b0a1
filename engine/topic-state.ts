import type { Rules } from '../stack-api/rules.ts';
import type { WireSnapshot } from '../stack-api/wire.ts';

/** The state that one topic's events fold to. The full fold is kept beside the incremental one, to compare. */
export class TopicState {
  readonly #topic: string;
  readonly #rules: Rules;
  #head = 0;
  #state: unknown;
  #fullFold: unknown;
  #snapshot: Buffer | undefined;

  constructor(topic: string, rules: Rules) {
    this.#topic = topic;
    this.#rules = rules;
    this.#state = rules.fold([]);
    this.#fullFold = rules.fold([]);
  }

  get value(): unknown {
    return this.#state;
  }

  /** `earlier` is the history before this event, if the rules need it. */
  advance(data: unknown, earlier: readonly unknown[] | undefined): void {
    const history = earlier && [...earlier, data];
    this.#head++;
    this.#fullFold = history ? this.#rules.fold(history) : this.#rules.fold([data], this.#fullFold);
    this.#setState(this.#rules.advance(this.#state, data, history ?? []));
  }

  /** Takes up an event that needs no history, by the full fold alone. */
  restore(data: unknown): void {
    this.#head++;
    this.#fullFold = this.#rules.fold([data], this.#fullFold);
    this.#setState(this.#fullFold);
  }

  /** Starts again from a whole history. */
  load(history: readonly unknown[]): void {
    this.#head = history.length;
    this.#fullFold = this.#rules.fold(history);
    this.#setState(this.#fullFold);
  }

  /** Adopts the full fold if the incremental one differs from it, and says whether it did. */
  repair(): boolean {
    if (JSON.stringify(this.#fullFold) === JSON.stringify(this.#state)) return false;
    this.#setState(this.#fullFold);
    return true;
  }

  /** A `WireSnapshot` as JSON, serialised once however many ask. */
  snapshot(): Buffer {
    const snapshot: WireSnapshot = { topic: this.#topic, throughSequence: this.#head, state: this.#state };
    this.#snapshot ??= Buffer.from(JSON.stringify(snapshot));
    return this.#snapshot;
  }

  #setState(state: unknown): void {
    this.#state = state;
    this.#snapshot = undefined;
  }
}
