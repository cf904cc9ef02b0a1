import type { ReceivedEvent } from './event-source.ts';

/**
 * Accounts for one observation, and gives false if it must wait until more events are known. For an event, `received`
 * is set and `value` is the topic that it came under. For a snapshot `value` is its sequence, and for a reconnect NaN.
 */
export type ApplyObservation = (
  viewer: number,
  subscription: number,
  received: ReceivedEvent | undefined,
  value: number,
  atMs: number,
  lagMs: number,
) => boolean;

/** The numbers kept for each observation: subscription, value, time, lag, and the place of the viewer's next. */
const FIELDS = 5;
const NONE = -1;

/** What viewers received that cannot be accounted for yet, in each viewer's order. Holding one allocates nothing. */
export class HeldObservations {
  readonly #first: Int32Array;
  readonly #last: Int32Array;
  readonly #claims: (ReceivedEvent | undefined)[] = [];
  #numbers = new Float64Array(64 * FIELDS);
  #free = NONE;
  #viewers: number[] = [];

  constructor(viewers: number) {
    this.#first = new Int32Array(viewers).fill(NONE);
    this.#last = new Int32Array(viewers);
  }

  has(viewer: number): boolean {
    return this.#viewers.length > 0 && this.#first[viewer] !== NONE;
  }

  /** When the viewer's oldest held observation came, or Infinity if it has none. */
  sinceMs(viewer: number): number {
    return this.has(viewer) ? this.#numbers[this.#first[viewer]! * FIELDS + 2]! : Infinity;
  }

  /** Whether one of the viewer's held observations is a snapshot for this subscription. */
  hasSnapshot(viewer: number, subscription: number): boolean {
    for (let place = this.#first[viewer]!; place !== NONE; place = this.#numbers[place * FIELDS + 4]!)
      if (this.#numbers[place * FIELDS] === subscription) return true;
    return false;
  }

  add(
    viewer: number,
    subscription: number,
    received: ReceivedEvent | undefined,
    value: number,
    atMs: number,
    lagMs: number,
  ): void {
    const place = this.#free === NONE ? this.#grow() : this.#free;
    const numbers = this.#numbers;
    const at = place * FIELDS;
    if (place === this.#free) this.#free = numbers[at + 4]!;
    this.#claims[place] = received;
    numbers[at] = subscription;
    numbers[at + 1] = value;
    numbers[at + 2] = atMs;
    numbers[at + 3] = lagMs;
    numbers[at + 4] = NONE;
    if (this.has(viewer)) numbers[this.#last[viewer]! * FIELDS + 4] = place;
    else {
      this.#first[viewer] = place;
      this.#viewers.push(viewer);
    }
    this.#last[viewer] = place;
  }

  /** Offers each viewer's observations in order, and lets go of them up to the first that must still wait. */
  release(apply: ApplyObservation): void {
    const numbers = this.#numbers;
    const viewers = this.#viewers;
    let kept = 0;
    for (const viewer of viewers) {
      let place = this.#first[viewer]!;
      while (place !== NONE) {
        const at = place * FIELDS;
        if (!apply(viewer, numbers[at]!, this.#claims[place], numbers[at + 1]!, numbers[at + 2]!, numbers[at + 3]!))
          break;
        const next = numbers[at + 4]!;
        this.#claims[place] = undefined;
        numbers[at + 4] = this.#free;
        this.#free = place;
        place = next;
      }
      this.#first[viewer] = place;
      if (place !== NONE) viewers[kept++] = viewer;
    }
    this.#viewers = viewers.slice(0, kept);
  }

  #grow(): number {
    const place = this.#claims.push(undefined) - 1;
    if (place * FIELDS === this.#numbers.length) {
      const numbers = new Float64Array(2 * this.#numbers.length);
      numbers.set(this.#numbers);
      this.#numbers = numbers;
    }
    return place;
  }
}
