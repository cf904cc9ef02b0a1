/** A map that holds the newest values up to a total weight of `limit`, and never much over twice that. */
export class RecentMap<Value> {
  readonly #limit: number;
  #newer = new Map<string, Value>();
  #older = new Map<string, Value>();
  #newerWeight = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  get(key: string): Value | undefined {
    return this.#newer.get(key) ?? this.#older.get(key);
  }

  set(key: string, value: Value, weight: number = 1): void {
    if (this.#newerWeight >= this.#limit) {
      this.#older = this.#newer;
      this.#newer = new Map();
      this.#newerWeight = 0;
    }
    this.#newer.set(key, value);
    this.#newerWeight += weight;
  }
}
