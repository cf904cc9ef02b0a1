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

/** The numbers kept for each observation: subscription, value, time and lag. */
const FIELDS = 4;
const NONE = -1;
/** Room for this many observations is never given back. */
const KEPT_PLACES = 65_536;

/**
 * What viewers received that cannot be accounted for yet, in each viewer's order. Holding one allocates nothing. They
 * are stored in the order that they came, so that a fast feed writes to memory that is already in the cache.
 */
export class HeldObservations {
  readonly #first: Int32Array;
  readonly #last: Int32Array;
  // By place. The viewer of a place that has been let go of is `NONE`, and `next` is the place of the viewer's next.
  readonly #claims: (ReceivedEvent | undefined)[] = [];
  #numbers = new Float64Array(64 * FIELDS);
  #viewerAt = new Int32Array(64);
  #next = new Int32Array(64);
  #places = 0;
  #held = 0;
  #viewers: number[] = [];

  constructor(viewers: number) {
    this.#first = new Int32Array(viewers).fill(NONE);
    this.#last = new Int32Array(viewers);
  }

  has(viewer: number): boolean {
    return this.#held > 0 && this.#first[viewer] !== NONE;
  }

  /** When the viewer's oldest held observation came, or Infinity if it has none. */
  sinceMs(viewer: number): number {
    return this.has(viewer) ? this.#numbers[this.#first[viewer]! * FIELDS + 2]! : Infinity;
  }

  /** Whether one of the viewer's held observations is a snapshot for this subscription. */
  hasSnapshot(viewer: number, subscription: number): boolean {
    for (let place = this.#first[viewer]!; place !== NONE; place = this.#next[place]!)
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
    if (this.#places === this.#next.length) this.#resize(2 * this.#places);
    const place = this.#places++;
    const numbers = this.#numbers;
    const at = place * FIELDS;
    this.#claims[place] = received;
    numbers[at] = subscription;
    numbers[at + 1] = value;
    numbers[at + 2] = atMs;
    numbers[at + 3] = lagMs;
    if (this.#first[viewer] === NONE) this.#viewers.push(viewer);
    this.#link(viewer, place);
    this.#held++;
  }

  /** Offers each viewer's observations in order, and lets go of them up to the first that must still wait. */
  release(apply: ApplyObservation): void {
    const numbers = this.#numbers;
    const viewers = this.#viewers;
    let kept = 0;
    for (const viewer of viewers) {
      let place = this.#first[viewer]!;
      for (; place !== NONE; place = this.#next[place]!) {
        const at = place * FIELDS;
        if (!apply(viewer, numbers[at]!, this.#claims[place], numbers[at + 1]!, numbers[at + 2]!, numbers[at + 3]!))
          break;
        this.#claims[place] = undefined;
        this.#viewerAt[place] = NONE;
        this.#held--;
      }
      this.#first[viewer] = place;
      if (place !== NONE) viewers[kept++] = viewer;
    }
    this.#viewers = viewers.slice(0, kept);
    if (4 * this.#held <= this.#places) this.#compact();
  }

  #link(viewer: number, place: number): void {
    if (this.#first[viewer] === NONE) this.#first[viewer] = place;
    else this.#next[this.#last[viewer]!] = place;
    this.#last[viewer] = place;
    this.#next[place] = NONE;
    this.#viewerAt[place] = viewer;
  }

  /** Moves what is still held to the front, and gives back the room that a backlog took. */
  #compact(): void {
    const numbers = this.#numbers;
    const places = this.#places;
    for (const viewer of this.#viewers) this.#first[viewer] = NONE;
    for (let from = 0, to = 0; to < this.#held; from++) {
      const viewer = this.#viewerAt[from]!;
      if (viewer === NONE) continue;
      const received = this.#claims[from];
      this.#claims[from] = undefined;
      this.#claims[to] = received;
      for (let field = 0; field < FIELDS; field++) numbers[to * FIELDS + field] = numbers[from * FIELDS + field]!;
      this.#link(viewer, to++);
    }
    this.#places = this.#held;
    const enough = Math.max(KEPT_PLACES, 2 * places);
    if (this.#next.length > 2 * enough) this.#resize(enough);
  }

  #resize(room: number): void {
    const places = this.#places;
    const [numbers, viewerAt, next] = [new Float64Array(room * FIELDS), new Int32Array(room), new Int32Array(room)];
    numbers.set(this.#numbers.subarray(0, places * FIELDS));
    viewerAt.set(this.#viewerAt.subarray(0, places));
    next.set(this.#next.subarray(0, places));
    [this.#numbers, this.#viewerAt, this.#next] = [numbers, viewerAt, next];
    this.#claims.length = places;
  }
}
