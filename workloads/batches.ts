import { setImmediate as endOfPoll } from 'node:timers/promises';

interface Waiting<Item, Result> {
  readonly item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** Writes items in batches, one at a time. Items gather while the batch before theirs is written, so batches grow with the load. */
export class Batches<Item, Result> {
  readonly #maxItems: number;
  readonly #write: (items: Item[]) => Promise<(index: number) => Result>;
  readonly #waiting: Waiting<Item, Result>[] = [];
  #turns: Promise<unknown> = Promise.resolve();

  /** `write` gives each item's result by its place in the batch. If it rejects, so does each of the batch's items. */
  constructor(maxItems: number, write: (items: Item[]) => Promise<(index: number) => Result>) {
    this.#maxItems = maxItems;
    this.#write = write;
  }

  add(item: Item): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.#waiting.length % this.#maxItems === 0) void this.between(() => this.#writeNext());
      this.#waiting.push({ item, resolve, reject });
    });
  }

  /** Runs a task while no batch is being written. */
  between(task: () => Promise<void>): Promise<void> {
    const result = this.#turns.then(task);
    this.#turns = result.catch(() => undefined);
    return result;
  }

  async #writeNext(): Promise<void> {
    // Waits for the requests that were read along with the first.
    await endOfPoll();
    const batch = this.#waiting.splice(0, this.#maxItems);
    try {
      const resultAt = await this.#write(batch.map(({ item }) => item));
      for (const [index, { resolve }] of batch.entries()) resolve(resultAt(index));
    } catch (error) {
      for (const { reject } of batch) reject(error);
    }
  }
}
