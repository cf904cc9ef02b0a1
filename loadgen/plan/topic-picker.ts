import type { Topics } from '../../contract/scenario.ts';
import { firstIndex } from '../binary-search.ts';

/** Chooses viewers' topics by the scenario's spread. */
export class TopicPicker {
  readonly #count: number;
  /** For a zipf spread, the weight of each topic and all before it. */
  readonly #cumulative: Float64Array | undefined;

  constructor({ count, spread, exponent }: Topics) {
    this.#count = count;
    if (spread === 'even') return;
    let total = 0;
    this.#cumulative = Float64Array.from({ length: count }, (_, topic) => {
      total += (topic + 1) ** -exponent;
      return total;
    });
  }

  /** The different topics that a seat's viewers begin with. */
  forSeat(seat: number, count: number): number[] {
    const topics = new Set<number>();
    for (let turn = seat * count; topics.size < count; turn++) {
      const wanted = this.#cumulative === undefined ? turn % this.#count : this.#at((turn * Math.SQRT2) % 1);
      topics.add(this.#firstFree(wanted, topics));
    }
    return [...topics];
  }

  /** A topic that is not held. `draw` is random, in [0, 1). */
  another(draw: number, held: ReadonlySet<number>): number {
    return this.#firstFree(this.#at(draw), held);
  }

  #at(share: number): number {
    const cumulative = this.#cumulative;
    if (cumulative === undefined) return Math.floor(share * this.#count);
    const weight = share * cumulative[this.#count - 1]!;
    return firstIndex(this.#count - 1, (topic) => cumulative[topic]! > weight);
  }

  #firstFree(wanted: number, held: ReadonlySet<number>): number {
    let topic = wanted;
    while (held.has(topic)) topic = (topic + 1) % this.#count;
    return topic;
  }
}
