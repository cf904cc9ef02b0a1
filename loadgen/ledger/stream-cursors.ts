import { type Range, RangeSets } from './range-sets.ts';
import type { StreamLog } from './stream-log.ts';

export type Disorder = 'duplicated' | 'reordered';

const NONE: readonly Range[] = [];

/**
 * How far each of a topic's subscriptions has come in one stream. A subscription is known by its place among those of
 * its topic, and costs one number while all goes well.
 *
 * Invariant: each position up to `through` has had its outcome, unless it is in `holes`. Each has also come on the
 * current connection, unless it is in `holes` or `unheard`. Neither set holds positions from before the subscription.
 */
export class StreamCursors {
  readonly #through: number[] = [];
  readonly #latestOnly: boolean;
  #holes: RangeSets | undefined;
  #unheard: RangeSets | undefined;

  #start = Infinity;

  constructor(latestOnly: boolean) {
    this.#latestOnly = latestOnly;
  }

  /**
   * The stream's oldest known event is at this position. What lies before it is not recorded as passed over, which would
   * cost each subscription a range, until an event turns up there. `isCovered` says that it then needs no outcome.
   */
  startAt(position: number, isCovered: boolean): void {
    if (position >= this.#start) return;
    for (const [place, through] of this.#through.entries()) {
      if (through < this.#start || this.#latestOnly) continue;
      if (isCovered) this.#miss(place, position, this.#start - 1);
      else this.skip(place, position, this.#start - 1);
    }
    this.#start = position;
  }

  through(place: number): number {
    return place < this.#through.length ? this.#through[place]! : -1;
  }

  holes(place: number): readonly Range[] {
    return this.#holes?.of(place) ?? NONE;
  }

  lacks(place: number, position: number): boolean {
    return position > this.through(place) || (this.#holes?.has(place, position) ?? false);
  }

  /** The position came on the connection, and is beyond `through`. */
  advance(place: number, position: number): void {
    while (this.#through.length <= place) this.#through.push(-1);
    this.#through[place] = position;
    // Where only the latest counts, skipping is normal, and remembering each skip would grow without end.
    if (this.#latestOnly) this.#unheard?.clear(place);
  }

  /** These positions were passed over and are still to have their outcome. */
  skip(place: number, from: number, to: number): void {
    this.#holes ??= new RangeSets();
    this.#holes.add(place, from, to);
  }

  /** The position came on the connection, and is not beyond `through`. Gives what was wrong with that, if anything. */
  hearAgain(place: number, position: number): Disorder | undefined {
    const through = this.through(place);
    const last = this.#unheard?.of(place).at(-1);
    const newestHeard = last?.[1] === through ? last[0] - 1 : through;
    if (this.#latestOnly) {
      if (position <= newestHeard) return position === newestHeard ? 'duplicated' : 'reordered';
      this.#unheard!.takeThrough(place, position);
      return undefined;
    }
    if (!this.#unheard?.take(place, position) && !this.#holes?.has(place, position)) return 'duplicated';
    return position < newestHeard ? 'reordered' : undefined;
  }

  /** Whether the position was still to have its outcome, which it now has. */
  fill(place: number, position: number): boolean {
    return this.#holes?.take(place, position) ?? false;
  }

  /** Gives the positions from `first` to `last` that are still to have their outcome, which they now have. */
  takeThrough(place: number, first: number, last: number): readonly Range[] {
    const holes = this.#holes?.takeThrough(place, last) ?? NONE;
    for (const [from, to] of holes) this.#miss(place, from, to);
    const through = this.through(place);
    if (last <= through) return holes;
    while (this.#through.length <= place) this.#through.push(-1);
    this.#through[place] = last;
    const from = Math.max(through + 1, first);
    this.#miss(place, from, last);
    return from > last ? holes : [...holes, [from, last]];
  }

  /** Nothing from `first` on has come on the new connection. */
  reconnect(place: number, first: number): void {
    this.#miss(place, first, this.through(place));
  }

  /** Makes the place ready for another subscription. */
  clear(place: number): void {
    if (place < this.#through.length) this.#through[place] = -1;
    this.#holes?.clear(place);
    this.#unheard?.clear(place);
  }

  /** Where numbers go to other streams too, nearly every event leaves a hole. Drops the old ones that hold no event. */
  dropEmptyHoles(log: StreamLog, beforePosition: number): void {
    const matters = ([from, to]: Range): boolean =>
      to >= beforePosition || (log.newestThrough(to)?.position ?? -1) >= from;
    this.#holes?.keep(matters);
    this.#unheard?.keep(matters);
  }

  #miss(place: number, from: number, to: number): void {
    if (from > to) return;
    this.#unheard ??= new RangeSets();
    this.#unheard.add(place, from, to);
  }
}
