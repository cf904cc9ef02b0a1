import type { EventRecord } from './event-record.ts';
import { UNNAMED } from './event-source.ts';

/** Where nothing confirms a subscription, the server is given this long to act on it. */
export const UNCONFIRMED_GRACE_MS = 500;
export const NO_SUBSCRIPTION = -1;

interface Members {
  /** How many places the topic has ever needed at once. */
  places: number;
  readonly free: number[];
  /** Since when somebody has been owed its events. */
  owedFromMs: number;
}

/** Each subscription of a worker's viewers: its topic, and the time for which it is owed that topic's events. */
export class Subscriptions {
  readonly #first: Uint32Array;
  readonly #topic: Int32Array;
  readonly #place: Uint32Array;
  /** Infinity until the subscription is made. */
  readonly #fromMs: Float64Array;
  /** How much sooner it was asked for, while nothing has shown that it is in force. */
  readonly #graceMs: Uint16Array;
  /** Undefined while all end at the same time, which is `#commonUntilMs`. */
  #untilMs: Float64Array | undefined;
  #commonUntilMs: number | undefined;
  readonly #members = new Map<number, Members>();

  /** A viewer's subscriptions are those from `first[viewer]` up to `first[viewer + 1]`. */
  constructor(first: Uint32Array) {
    const size = first[first.length - 1]!;
    this.#first = first;
    this.#topic = new Int32Array(size).fill(UNNAMED);
    this.#place = new Uint32Array(size);
    this.#graceMs = new Uint16Array(size);
    this.#fromMs = new Float64Array(size).fill(Infinity);
  }

  /** Gives the viewer's subscription to a topic, or `NO_SUBSCRIPTION`. It allocates nothing. */
  find(viewer: number, topic: number): number {
    const topics = this.#topic;
    for (let at = this.#first[viewer]!, end = this.#first[viewer + 1]!; at < end; at++)
      if (topics[at] === topic) return at;
    return NO_SUBSCRIPTION;
  }

  /** Gives the viewer's open subscriptions. */
  of(viewer: number): number[] {
    const open: number[] = [];
    for (let at = this.#first[viewer]!; at < this.#first[viewer + 1]!; at++)
      if (this.#topic[at] !== UNNAMED) open.push(at);
    return open;
  }

  topic(subscription: number): number {
    return this.#topic[subscription]!;
  }

  /** Its place among the subscriptions to its topic. */
  place(subscription: number): number {
    return this.#place[subscription]!;
  }

  askedAtMs(subscription: number): number {
    return this.#fromMs[subscription]! - this.#graceMs[subscription]!;
  }

  untilMs(subscription: number): number {
    return this.#untilMs === undefined ? this.#commonUntilMs! : this.#untilMs[subscription]!;
  }

  spans(subscription: number, publishedAtMs: number): boolean {
    return publishedAtMs >= this.#fromMs[subscription]! && publishedAtMs < this.untilMs(subscription);
  }

  isOwedToAnyone({ topic, publishedAtMs }: EventRecord): boolean {
    return publishedAtMs >= (this.#members.get(topic)?.owedFromMs ?? Infinity);
  }

  open(subscription: number, topic: number, untilMs: number): void {
    const members = this.#members.get(topic) ?? { places: 0, free: [], owedFromMs: Infinity };
    this.#members.set(topic, members);
    this.#topic[subscription] = topic;
    this.#place[subscription] = members.free.pop() ?? members.places++;
    this.#setUntil(subscription, untilMs);
  }

  /**
   * Gives false if the subscription was made before. It then stays as it was, since a viewer is owed events while away.
   */
  begin(subscription: number, atMs: number, isConfirmed: boolean): boolean {
    if (this.#fromMs[subscription] !== Infinity) return false;
    const fromMs = isConfirmed ? atMs : atMs + UNCONFIRMED_GRACE_MS;
    const members = this.#members.get(this.#topic[subscription]!)!;
    members.owedFromMs = Math.min(members.owedFromMs, fromMs);
    this.#graceMs[subscription] = isConfirmed ? 0 : UNCONFIRMED_GRACE_MS;
    this.#fromMs[subscription] = fromMs;
    return true;
  }

  /** Undoes `begin`. */
  withdraw(subscription: number): void {
    this.#fromMs[subscription] = Infinity;
  }

  /** An event shows that an unconfirmed subscription is in force. It is owed too, unless it is history. */
  prove(subscription: number, publishedAtMs: number, arrivedAtMs: number): void {
    const fromMs = this.#fromMs[subscription]!;
    if (publishedAtMs >= fromMs || this.#graceMs[subscription] === 0) return;
    const askedAtMs = this.askedAtMs(subscription);
    const isHistory = publishedAtMs < askedAtMs;
    // An event that is not history proves it once only, or one that was passed over could become owed after the fact.
    const graceMs = isHistory
      ? Math.min(this.#graceMs[subscription]!, Math.ceil(Math.max(0, arrivedAtMs - askedAtMs)))
      : 0;
    this.#graceMs[subscription] = graceMs;
    this.#fromMs[subscription] = isHistory ? askedAtMs + graceMs : publishedAtMs;
  }

  endBy(subscription: number, atMs: number): void {
    if (atMs < this.untilMs(subscription)) this.#setUntil(subscription, atMs);
  }

  close(subscription: number): void {
    const members = this.#members.get(this.#topic[subscription]!)!;
    if (members.free.push(this.#place[subscription]!) === members.places) members.owedFromMs = Infinity;
    this.#topic[subscription] = UNNAMED;
    this.#fromMs[subscription] = Infinity;
  }

  #setUntil(subscription: number, untilMs: number): void {
    this.#commonUntilMs ??= untilMs;
    if (this.#untilMs === undefined && untilMs === this.#commonUntilMs) return;
    this.#untilMs ??= new Float64Array(this.#topic.length).fill(this.#commonUntilMs);
    this.#untilMs[subscription] = untilMs;
  }
}
