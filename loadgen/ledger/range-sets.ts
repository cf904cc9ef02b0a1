import { firstIndex } from '../binary-search.ts';

/** A range includes both of its ends. */
export type Range = [from: number, to: number];

const NONE: readonly Range[] = [];

/** A set of whole numbers for each key, as sorted ranges. An empty set costs nothing. */
export class RangeSets {
  readonly #sets = new Map<number, Range[]>();

  of(key: number): readonly Range[] {
    return this.#sets.get(key) ?? NONE;
  }

  has(key: number, value: number): boolean {
    const ranges = this.of(key);
    const range = ranges[firstIndex(ranges.length, (at) => ranges[at]![1] >= value)];
    return range !== undefined && range[0] <= value;
  }

  /** Ranges that overlap or touch become one. An empty range is passed over. */
  add(key: number, from: number, to: number): void {
    if (from > to) return;
    const ranges = this.#sets.get(key);
    if (ranges === undefined) {
      this.#sets.set(key, [[from, to]]);
      return;
    }
    const start = firstIndex(ranges.length, (at) => ranges[at]![1] >= from - 1);
    const end = firstIndex(ranges.length, (at) => ranges[at]![0] > to + 1);
    if (start === end) ranges.splice(start, 0, [from, to]);
    else ranges.splice(start, end - start, [Math.min(from, ranges[start]![0]), Math.max(to, ranges[end - 1]![1])]);
  }

  /** Takes one number out, and says whether it was there. */
  take(key: number, value: number): boolean {
    const ranges = this.#sets.get(key);
    if (ranges === undefined) return false;
    const at = firstIndex(ranges.length, (index) => ranges[index]![1] >= value);
    const range = ranges[at];
    if (range === undefined || range[0] > value) return false;
    const rest: Range[] = [
      [range[0], value - 1],
      [value + 1, range[1]],
    ];
    ranges.splice(at, 1, ...rest.filter(([from, to]) => from <= to));
    if (ranges.length === 0) this.#sets.delete(key);
    return true;
  }

  /** Takes out all numbers up to `limit`, and gives them. */
  takeThrough(key: number, limit: number): readonly Range[] {
    const ranges = this.#sets.get(key);
    if (ranges === undefined) return NONE;
    const taken = ranges.splice(
      0,
      firstIndex(ranges.length, (at) => ranges[at]![0] > limit),
    );
    const last = taken.at(-1);
    if (last !== undefined && last[1] > limit) {
      ranges.unshift([limit + 1, last[1]]);
      last[1] = limit;
    }
    if (ranges.length === 0) this.#sets.delete(key);
    return taken;
  }

  /** Drops from every set the ranges that fail the test. */
  keep(test: (range: Range) => boolean): void {
    for (const [key, ranges] of this.#sets) {
      const kept = ranges.filter(test);
      if (kept.length === 0) this.#sets.delete(key);
      else this.#sets.set(key, kept);
    }
  }

  clear(key: number): void {
    this.#sets.delete(key);
  }
}
