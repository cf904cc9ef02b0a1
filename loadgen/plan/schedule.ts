/** When each event is due. Topics take turns, so that the events of many topics are spread evenly in time. */
export class Schedule {
  /** The number of events, across all topics. */
  readonly count: number;
  readonly topics: number;
  readonly #atMs: number;
  readonly #stepMs: number;

  constructor(publish: { at: number; until?: number | undefined; rate: number }, topics: number, durationMs: number) {
    this.topics = topics;
    this.#atMs = publish.at;
    this.#stepMs = 1000 / publish.rate / topics;
    const spanMs = Math.min(publish.until ?? durationMs, durationMs) - publish.at;
    this.count = Math.max(0, Math.ceil(spanMs / this.#stepMs - 1e-9));
  }

  /** Due times are whole milliseconds, so that `{{sentAt}}` gives them exactly. */
  dueAtMs(slot: number): number {
    return Math.round(this.#atMs + slot * this.#stepMs);
  }

  /** The slot of a topic's `item`th event, both counted from 0. */
  slotOf(topic: number, item: number): number {
    return item * this.topics + topic;
  }

  itemsOf(topic: number): number {
    return Math.max(0, Math.ceil((this.count - topic) / this.topics));
  }

  /** The item of the first topic that is due nearest to a time. */
  itemNear(atMs: number): number {
    const item = Math.round((atMs - this.#atMs) / this.#stepMs / this.topics);
    return Math.max(0, Math.min(item, this.itemsOf(0) - 1));
  }
}
