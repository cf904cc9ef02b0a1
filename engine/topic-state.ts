import type { WireSnapshot } from '../contract/wire.ts';
import type { Rules } from '../contract/workload.ts';

/** One topic's history, and the state that it folds to. */
export class TopicState {
  readonly #topic: string;
  readonly #rules: Rules;
  readonly #history: unknown[] = [];
  #state: unknown;
  #snapshot: Buffer | undefined;

  constructor(topic: string, rules: Rules) {
    this.#topic = topic;
    this.#rules = rules;
    this.#state = rules.fold([]);
  }

  get head(): number {
    return this.#history.length;
  }

  get value(): unknown {
    return this.#state;
  }

  admit(input: unknown): unknown {
    return this.#rules.admit(input, this.#state, this.#history);
  }

  advance(data: unknown): void {
    this.#history.push(data);
    this.#become(this.#rules.advance(this.#state, data, this.#history));
  }

  /** Takes up a whole history at the cost of one fold. */
  load(history: readonly unknown[]): void {
    for (const data of history) this.#history.push(data);
    this.#become(this.#rules.fold(this.#history));
  }

  overwrite(sequence: number, data: unknown): void {
    this.#history[sequence - 1] = data;
    this.#become(this.#rules.fold(this.#history));
  }

  /** Adopts the full fold if the incremental one differs from it, and says whether it did. */
  repair(): boolean {
    const authority = this.#rules.fold(this.#history);
    if (JSON.stringify(authority) === JSON.stringify(this.#state)) return false;
    this.#become(authority);
    return true;
  }

  /** A `WireSnapshot` as JSON, serialised once however many ask. */
  snapshot(): Buffer {
    const snapshot: WireSnapshot = { topic: this.#topic, throughSequence: this.head, state: this.#state };
    this.#snapshot ??= Buffer.from(JSON.stringify(snapshot));
    return this.#snapshot;
  }

  #become(state: unknown): void {
    this.#state = state;
    this.#snapshot = undefined;
  }
}
