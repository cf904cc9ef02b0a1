/** Events further ahead than this are let go, and come again by catch-up. */
const WINDOW = 4096;

/** Takes events that may come twice, late or out of order, and gives each once and in order. */
export class Sequencer<Event> {
  readonly #early: Map<number, Event> = new Map();
  #head: number | null = null;
  #newestKnown = 0;
  readonly #latestOnly: boolean;

  /** Where only the latest counts, a gap is passed over and not waited for. */
  constructor(latestOnly: boolean = false) {
    this.#latestOnly = latestOnly;
  }

  /** The last sequence given out, or the one that it started after. Null until `learnHead`. */
  get head(): number | null {
    return this.#head;
  }

  /** Whether events are missing that only a catch-up can bring. Read it after `take`. */
  get isBehind(): boolean {
    return this.#head === null || this.#head < this.#newestKnown;
  }

  /** The origin's newest sequence. The first one learned is where the output starts. */
  learnHead(head: number): void {
    this.#newestKnown = Math.max(this.#newestKnown, head);
    if (this.#head !== null) return;
    this.#head = head;
    for (const sequence of this.#early.keys()) if (sequence <= head) this.#early.delete(sequence);
  }

  /** Returns whether the event was new and was kept. */
  offer(sequence: number, event: Event): boolean {
    this.#newestKnown = Math.max(this.#newestKnown, sequence);
    const head = this.#head;
    const reach = this.#latestOnly ? Infinity : WINDOW;
    const isWanted = head === null ? this.#early.size < WINDOW : sequence > head && sequence <= head + reach;
    if (!isWanted || this.#early.has(sequence)) return false;
    this.#early.set(sequence, event);
    return true;
  }

  /** The events that follow the head with no gap. */
  take(): Event[] {
    const ready: Event[] = [];
    while (this.#head !== null && this.#early.size > 0) {
      if (this.#latestOnly && !this.#early.has(this.#head + 1)) this.#head = Math.min(...this.#early.keys()) - 1;
      const next = this.#early.get(this.#head + 1);
      if (next === undefined) break;
      this.#early.delete(++this.#head);
      ready.push(next);
    }
    return ready;
  }
}
