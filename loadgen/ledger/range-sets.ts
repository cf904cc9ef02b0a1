import { firstIndex } from '../binary-search.ts';

/** Inclusive. */
export type Range = [from: number, to: number];

const NONE: readonly Range[] = [];

/** A set of whole numbers for each viewer (or topic), as sorted ranges. An empty set costs nothing. */
export class RangeSets {
  readonly #sets = new Map<number, Range[]>();

  of(viewer: number): readonly Range[] {
    return this.#sets.get(viewer) ?? NONE;
  }

  /** The range must not overlap the set. An empty range is passed over. */
  add(viewer: number, from: number, to: number): void {
    if (from > to) return;
    const ranges = this.#sets.get(viewer);
    if (ranges === undefined) this.#sets.set(viewer, [[from, to]]);
    else
      ranges.splice(
        firstIndex(ranges.length, (at) => ranges[at]![0] > to),
        0,
        [from, to],
      );
  }

  /** Takes one number out, and says whether it was there. */
  take(viewer: number, value: number): boolean {
    const ranges = this.#sets.get(viewer);
    if (ranges === undefined) return false;
    const at = firstIndex(ranges.length, (index) => ranges[index]![1] >= value);
    const range = ranges[at];
    if (range === undefined || range[0] > value) return false;
    const rest: Range[] = [
      [range[0], value - 1],
      [value + 1, range[1]],
    ];
    ranges.splice(at, 1, ...rest.filter(([from, to]) => from <= to));
    if (ranges.length === 0) this.#sets.delete(viewer);
    return true;
  }

  /** Takes out all numbers up to `limit`, and gives them. */
  takeThrough(viewer: number, limit: number): readonly Range[] {
    const ranges = this.#sets.get(viewer);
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
    if (ranges.length === 0) this.#sets.delete(viewer);
    return taken;
  }

  clear(viewer: number): void {
    this.#sets.delete(viewer);
  }
}
