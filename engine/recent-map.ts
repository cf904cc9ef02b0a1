/**
 * Holds the newest values of all topics up to a total weight of `limit`, and never much over twice that. Each topic's
 * last value is kept beyond that, so that busy topics cannot push out all of a quiet one.
 */
export class RecentMap<Value> {
  readonly #limit: number;
  readonly #lastByTopic = new Map<string, { key: string | number; value: Value }>();
  #newer = new Map<string, Value>();
  #older = new Map<string, Value>();
  #newerWeight = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  get(topic: string, key: string | number): Value | undefined {
    const last = this.#lastByTopic.get(topic);
    if (last?.key === key) return last.value;
    return this.#newer.get(`${topic} ${key}`) ?? this.#older.get(`${topic} ${key}`);
  }

  setLast(topic: string, key: string | number, value: Value, weight: number = 1): void {
    this.set(topic, key, value, weight);
    this.#lastByTopic.set(topic, { key, value });
  }

  set(topic: string, key: string | number, value: Value, weight: number): void {
    if (this.#newerWeight >= this.#limit) {
      this.#older = this.#newer;
      this.#newer = new Map();
      this.#newerWeight = 0;
    }
    this.#newer.set(`${topic} ${key}`, value);
    this.#newerWeight += weight;
  }
}
